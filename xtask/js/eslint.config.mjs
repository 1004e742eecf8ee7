import js from '@eslint/js';

/** @param {string[]} names */
const readOnly = (...names) => Object.fromEntries(names.map((name) => [name, 'readonly']));

// Paths are from the workspace's root, where `cargo xtask test` runs the linter.
export default [
  { ignores: ['target/'] },
  js.configs.recommended,
  { files: ['crates/**/*.cjs'], languageOptions: { globals: readOnly('performance') } },
  {
    files: ['fixtures/**/*.js'],
    languageOptions: { sourceType: 'script', globals: readOnly('load', 'performance', 'print') },
  },
];
