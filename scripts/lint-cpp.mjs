// Runs clang-format and clang-tidy on the C++ code: on the files given, else on all.
import { execFileSync, spawnSync } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { buildFolder, buildNative } from './lib/native.mjs';
import { projectRoot, run, stop } from './lib/shell.mjs';
import { buildEnvironment, condaPrefix } from './lib/toolchain.mjs';

const tools = join(condaPrefix(['clang-tools=22.1']), 'bin');
const env = buildEnvironment();

/**
 * @param {string} program
 * @param {string[]} args
 */
const outputOf = (program, ...args) => execFileSync(program, args, { cwd: projectRoot, env, encoding: 'utf8' }).trim();

const files = process.argv.length > 2 ? process.argv.slice(2) : outputOf('git', 'ls-files', '*.cc', '*.h').split('\n');
run(join(tools, 'clang-format'), ['--dry-run', '--Werror', ...files]);

// clang-tidy reads the build's commands and generated tables, but needs the flags that em++ adds to them.
buildNative(['unicode/letter_case_tables.inc']);
const clang = join(outputOf('em-config', 'LLVM_ROOT'), 'clang');
const flags = [
  ...outputOf('em++', '-fwasm-exceptions', '--cflags').split(' '),
  `-resource-dir=${outputOf(clang, '-print-resource-dir')}`,
];
const tidy = [
  join(tools, 'clang-tidy'),
  `-p=${buildFolder}`,
  '--quiet',
  '--header-filter=.*',
  ...flags.map((flag) => `--extra-arg=${flag}`),
];
const { status } = spawnSync('xargs', ['-n1', `-P${availableParallelism()}`, ...tidy], {
  cwd: projectRoot,
  // The hooks of the sanitizers and the fuzzer are not in this build, and have names that the runtimes dictate.
  input: files.filter((file) => file.endsWith('.cc') && !/^(cmake|tests\/fuzz)\//.test(file)).join('\n'),
  stdio: ['pipe', 'inherit', 'inherit'],
});
if (status !== 0) stop('clang-tidy found faults.');
