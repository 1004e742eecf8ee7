// The part of d8's globals that the demo uses.
declare function print(...values: unknown[]): void;
declare function load(file: string): void;
