// Fuzzes load-then-run with libFuzzer, under the sanitizers. The corpus and the findings stay in build/fuzz.
//   npm run fuzz -- <target> [--minutes=20]   Fuzzes one of the targets of trials.mjs.
//   npm run fuzz -- <file>...                 Runs findings again.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { createContext, Script } from 'node:vm';
import { buildFolder, sanitizedBuildFolder } from '../../scripts/lib/native.mjs';
import { mutate } from './mutate.mjs';
import { SEEDS } from './trials.mjs';

const HANG_MS = 4000;
const LONGEST_TRIAL = 80_000;

const { values, positionals } = parseArgs({ allowPositionals: true, options: { minutes: { type: 'string' } } });
const folder = join(buildFolder, 'fuzz');
const nameOf = (contents) => createHash('sha256').update(contents).digest('hex').slice(0, 12);

function fuzzingArguments(target) {
  const corpus = join(folder, target);
  if (!existsSync(corpus)) {
    mkdirSync(corpus, { recursive: true });
    for (const seed of SEEDS[target]()) writeFileSync(join(corpus, nameOf(seed)), seed);
  }
  const seconds = Math.round(60 * Number(values.minutes ?? 20));
  return [corpus, `-max_total_time=${seconds}`, `-max_len=${LONGEST_TRIAL}`, '-mutate_depth=2', '-cross_over=0'];
}

const isFuzzing = Object.hasOwn(SEEDS, positionals[0]);
const seen = new Set();
let notedFault;

/** Of the faults with the same place, only the first is kept. A hang has no place. */
function report(trial, fault, stack = '') {
  const frames = stack
    .split('\n')
    .filter((line) => line.includes('sigrun::'))
    .slice(0, 6);
  const description = [fault, ...frames.map((line) => line.replace(/ \(wasm:.*/, '').slice(0, 200))].join('\n');
  if (frames.length > 0 && seen.has(description)) return;
  seen.add(description);
  const path = join(folder, 'findings', nameOf(trial));
  mkdirSync(join(folder, 'findings'), { recursive: true });
  writeFileSync(path, trial);
  console.error(`FINDING ${path}: ${description}`);
}

// Only a script can be given a timeout, which stops the WebAssembly that it calls too.
const context = createContext({});
const script = new Script('run()');

function guard(trial, run) {
  notedFault = undefined;
  context.run = run;
  try {
    notedFault = script.runInContext(context, { timeout: HANG_MS }) || notedFault;
    if (notedFault) report(trial, notedFault);
  } catch (error) {
    notedFault ??= error.code === 'ERR_SCRIPT_EXECUTION_TIMEOUT' ? 'hang' : String(error.message);
    report(trial, notedFault, error.stack);
  }
  return !notedFault;
}

Error.stackTraceLimit = 30;
// Emscripten sets the exit code last.
process.on('exit', () => (process.exitCode ||= seen.size > 0 ? 1 : 0));
await createRequire(import.meta.url)(join(sanitizedBuildFolder, 'tests', 'fuzz', 'fuzzer.cjs'))({
  arguments: [
    ...(isFuzzing ? fuzzingArguments(positionals[0]) : positionals),
    // libFuzzer's own watchdogs need signals and threads.
    ...['-timeout=0', '-rss_limit_mb=0', '-detect_leaks=0', '-reload=0', '-print_funcs=0', '-print_final_stats=1'],
    `-artifact_prefix=${folder}/`,
  ],
  UBSAN_OPTIONS: 'halt_on_error=0',
  guard,
  mutate,
  noteFault: (fault) => (notedFault = fault),
});
