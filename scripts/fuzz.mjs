// Builds the fuzzer and runs it. tests/fuzz/main.mjs explains the arguments.
import { join } from 'node:path';
import { buildSanitized } from './lib/native.mjs';
import { run } from './lib/shell.mjs';
import { currentNode } from './lib/toolchain.mjs';

run(process.execPath, [join('scripts', 'build.mjs')]);
buildSanitized('fuzzer');
run(currentNode(), [join('tests', 'fuzz', 'main.mjs'), ...process.argv.slice(2)]);
