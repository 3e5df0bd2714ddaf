// Runs the linters and checks the formatting: for the languages named as arguments, else for all.
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { run, stop } from './lib/shell.mjs';
import { condaPrefix, runNpmTool } from './lib/toolchain.mjs';

/** @type {Record<string, () => void>} */
const LINTERS = {
  js() {
    runNpmTool('eslint', ['--max-warnings=0', '.']);
    runNpmTool('prettier', ['--check', '**/*.{ts,js,jsx,mjs,css,html}']);
  },
  python() {
    const ruff = join(condaPrefix(['ruff=0.16.9']), 'bin', 'ruff');
    run(ruff, ['check', '--no-cache']);
    run(ruff, ['format', '--check', '--no-cache']);
  },
  cpp: () => run(process.execPath, [join('scripts', 'lint-cpp.mjs')]),
};

const { positionals } = parseArgs({ allowPositionals: true });
const languages = positionals.length ? positionals : Object.keys(LINTERS);
if (!languages.every((name) => Object.hasOwn(LINTERS, name))) stop(`Name any of ${Object.keys(LINTERS).join(', ')}.`);
for (const name of languages) LINTERS[name]();
