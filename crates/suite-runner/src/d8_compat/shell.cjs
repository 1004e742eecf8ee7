// Plays d8 on node: `node shell.cjs [--module] FILE... [-e CODE] [-- ARGUMENT...]`.
// Scripts run in the main context, so their globals are as fast as they are in d8.
'use strict';

const { Buffer } = require('node:buffer');
const { Console } = require('node:console');
const fs = require('node:fs');
const path = require('node:path');
const process = require('node:process');
const { Writable } = require('node:stream');
const { setImmediate } = require('node:timers');
const vm = require('node:vm');

/** @type {Record<string, any>} */
const globals = globalThis;
const KEPT_FROM_NODE = ['performance', 'setTimeout', 'clearTimeout', 'queueMicrotask'];

/**
 * Writes at once, so that output is in order and survives `quit`.
 * @param {number} descriptor
 * @param {unknown[]} values
 * @param {string} ending
 */
function emit(descriptor, values, ending) {
  const bytes = Buffer.from(values.map(String).join(' ') + ending);
  for (let done = 0; done < bytes.length; ) {
    try {
      done += fs.writeSync(descriptor, bytes, done);
    } catch (error) {
      if (/** @type {NodeJS.ErrnoException} */ (error).code !== 'EAGAIN') throw error;
    }
  }
}

/** @param {string} file */
function readbuffer(file) {
  return new Uint8Array(fs.readFileSync(file)).buffer;
}

/**
 * @param {string} file
 * @param {string} [mode]
 */
function read(file, mode) {
  return mode === 'binary' ? readbuffer(file) : fs.readFileSync(file, 'utf8');
}

/** @returns {string | undefined} */
function readline() {
  const line = [];
  const byte = Buffer.alloc(1);
  while (fs.readSync(0, byte) === 1) {
    if (byte[0] === 0x0a) return Buffer.from(line).toString();
    line.push(byte[0]);
  }
  return line.length > 0 ? Buffer.from(line).toString() : undefined;
}

/**
 * @param {string} source
 * @param {string} filename
 */
function compile(source, filename) {
  return new vm.Script(source, {
    filename,
    importModuleDynamically: (specifier) => importModule(resolve(specifier, filename)),
  });
}

/** @param {string[]} files */
function load(...files) {
  for (const file of files) compile(fs.readFileSync(file, 'utf8'), file).runInThisContext();
}

/**
 * To d8, every specifier is a path from the importing file.
 * @param {string} specifier
 * @param {string} importer
 */
function resolve(specifier, importer) {
  return path.resolve(path.dirname(importer), specifier);
}

/** @type {Map<string, vm.SourceTextModule>} */
const modules = new Map();
/** @type {Promise<unknown>} */
let linking = Promise.resolve();

/** @param {string} file */
function moduleAt(file) {
  let module = modules.get(file);
  if (!module) {
    module = new vm.SourceTextModule(fs.readFileSync(file, 'utf8'), {
      identifier: file,
      importModuleDynamically: (specifier) => importModule(resolve(specifier, file)),
    });
    modules.set(file, module);
  }
  return module;
}

/**
 * Takes only microtasks, since benchmarks expect `%PerformMicrotaskCheckpoint()` to finish it.
 * @param {string} file
 * @returns {Promise<vm.SourceTextModule>}
 */
async function importModule(file) {
  const module = moduleAt(file);
  if (module.status !== 'evaluated') {
    // One graph at a time: two that share a module cannot be linked together.
    const linked = linking.then(async () => {
      if (module.status !== 'unlinked') return;
      await module.link((specifier, importer) => moduleAt(resolve(specifier, importer.identifier)));
    });
    linking = linked.catch(() => {});
    await linked;
    await module.evaluate();
  }
  return module;
}

function makeRealms() {
  /** @type {(vm.Context | undefined)[]} */
  const contexts = [undefined];
  /** @type {(index: number, source: string) => unknown} */
  const evaluate = (index, source) => {
    const context = contexts[index];
    if (!context && index !== 0) throw new Error('Invalid realm index');
    return context ? vm.runInContext(source, context) : vm.runInThisContext(source);
  };
  const create = () => contexts.push(vm.createContext({ ...shell })) - 1;
  return {
    shared: undefined,
    create,
    createAllowCrossRealmAccess: create,
    eval: evaluate,
    global: (/** @type {number} */ index) => evaluate(index, 'globalThis'),
    dispose: (/** @type {number} */ index) => void (contexts[index] = undefined),
  };
}

/** Supplies `send`, whose answers go to the script's own `receive`. */
function enableInspector() {
  const session = new (require('node:inspector').Session)();
  session.connect();
  const deliver = (/** @type {object} */ message) => globals.receive?.(JSON.stringify(message));
  session.on('inspectorNotification', deliver);
  globals.send = (/** @type {string} */ text) => {
    const { id, method, params } = JSON.parse(text);
    session.post(method, params, (error, result) =>
      deliver(error ? { id, error: { message: error.message } } : { id, result }),
    );
  };
}

/** node's own queues what a full pipe will not take, so `print` overtakes it and `quit` loses it. */
function makeConsole() {
  /** @param {number} descriptor */
  const sink = (descriptor) =>
    new Writable({
      decodeStrings: false,
      write(text, _encoding, done) {
        emit(descriptor, [text], '');
        done();
      },
    });
  return new Console({ stdout: sink(1), stderr: sink(2), colorMode: false });
}

/** @type {Record<string, unknown>} */
const shell = {
  console: makeConsole(),
  print: (/** @type {unknown[]} */ ...values) => emit(1, values, '\n'),
  printErr: (/** @type {unknown[]} */ ...values) => emit(2, values, '\n'),
  write: (/** @type {unknown[]} */ ...values) => emit(1, values, ''),
  quit: (/** @type {unknown} */ code) => process.exit(Number(code) | 0),
  version: () => process.versions.v8,
  read,
  readbuffer,
  readline,
  load,
  d8: { file: { read, execute: load } },
  Realm: makeRealms(),
};

/** Benchmarks look for `process` and its like to choose between `load` and `require`. */
function hideNode() {
  const standard = new Set(vm.runInNewContext('Object.getOwnPropertyNames(globalThis)'));
  for (const name of Object.getOwnPropertyNames(globalThis)) {
    if (!standard.has(name) && !KEPT_FROM_NODE.includes(name)) Reflect.deleteProperty(globalThis, name);
  }
  // d8's needs no receiver, and benchmarks copy it into a variable.
  performance.now = performance.now.bind(performance);
}

/** @param {string[]} args */
function main(args) {
  const end = args.includes('--') ? args.indexOf('--') : args.length;
  const inputs = args.slice(0, end);
  hideNode();
  Object.assign(globalThis, shell, { arguments: args.slice(end + 1) });
  if (inputs.includes('--enable-inspector')) enableInspector();
  if (inputs.includes('--ignore-unhandled-promises')) process.on('unhandledRejection', () => {});

  // Each input gets a turn of its own, as scripts cannot drain microtasks from inside one.
  /** @param {number} index */
  const step = (index) => {
    const input = inputs[index];
    /** @param {number} taken */
    const next = (taken) => void setImmediate(() => step(index + taken));
    if (input === undefined) return;
    if (input === '--enable-inspector' || input === '--ignore-unhandled-promises') {
      next(1);
    } else if (input === '-e') {
      compile(inputs[index + 1], 'unnamed').runInThisContext();
      next(2);
    } else if (input === '--module' || input.endsWith('.mjs')) {
      const taken = input === '--module' ? 2 : 1;
      // A module that never settles must not pass for a finished benchmark.
      process.exitCode = 1;
      importModule(path.resolve(inputs[index + taken - 1])).then(() => {
        process.exitCode = 0;
        next(taken);
      });
    } else {
      load(input);
      next(1);
    }
  };
  step(0);
}

main(process.argv.slice(2));
