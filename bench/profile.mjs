// Shows where sigrun spends its time on one of the benchmark's models, in Node.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { stop } from '../scripts/lib/shell.mjs';
import { loadModel } from '../scripts/lib/sigrun.mjs';
import { expectedOutputs, modelsRoot, readCase, relativeError } from './lib/case.mjs';
import { SUITES } from './lib/entrants.mjs';
import { figure, percent, scientific, table } from './lib/format.mjs';
import { prepareModels } from './lib/setup.mjs';
import { median, steadyMedian } from './lib/timing.mjs';
import { callWithArrays, toTensors } from './runtimes/sigrun.mjs';

/** @typedef {{runs: number, milliseconds: number, multiplyAdds: number}} Cost */

const PROFILED_CALLS = 9;
const MODELS = Object.values(SUITES).flat();
const USAGE = `Usage: node bench/profile.mjs MODEL [--threads N] [--top N] [--ms N]

  MODEL        A folder in bench/models, or one of: ${MODELS.join(', ')}
  --threads N  Default: 1
  --top N      List only the N slowest steps, in place of all in their order
  --ms N       How long to warm up, and then to time (default: 1000)`;

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    threads: { type: 'string', default: '1' },
    top: { type: 'string' },
    ms: { type: 'string', default: '1000' },
  },
});
const name = positionals[0] ?? stop(USAGE);
if (!existsSync(join(modelsRoot, name, 'case.json'))) prepareModels(MODELS.includes(name) ? [name] : stop(USAGE));
const { folder, source, calls } = readCase(name);
const [call] = /** @type {[import('./lib/case.mjs').Call]} */ (calls);

const start = performance.now();
const model = await loadModel(join(folder, source), { threads: Number(options.threads) });
const fn = model.function();
const loaded = performance.now();
const outputs = callWithArrays(fn, call.inputs);
const answered = performance.now();

let next = 0;
const steadyMs = await steadyMedian(
  () => callWithArrays(fn, (calls[next++ % calls.length] ?? call).inputs),
  Number(options.ms),
);

// Each step's median over a few calls, since one call is at the mercy of the scheduler.
const profile = fn.profile(toTensors(call.inputs));
const repeats = Array.from({ length: PROFILED_CALLS }, () => fn.profile(toTensors(call.inputs)).steps);
const steps = profile.steps.map((step, index) => ({
  ...step,
  milliseconds: median(repeats.map((repeat) => repeat[index]?.milliseconds ?? step.milliseconds)),
}));

/**
 * @param {Cost[]} costs
 * @returns {Cost}
 */
function sum(costs) {
  /** @param {keyof Cost} key */
  const add = (key) => costs.reduce((total, cost) => total + cost[key], 0);
  return { runs: add('runs'), milliseconds: add('milliseconds'), multiplyAdds: add('multiplyAdds') };
}

const total = sum(steps);
const peakPerMs = (profile.peakMultiplyAddsPerSecond / 1000) * model.threads;
const COST_TITLES = ['Runs', 'ms', 'Of the time', 'M multiply-adds', 'Of the FMA peak'];

/** @param {Cost} cost */
function costCells({ runs, milliseconds, multiplyAdds }) {
  const arithmetic =
    multiplyAdds > 0 ? [figure(multiplyAdds / 1e6), percent(multiplyAdds / milliseconds / peakPerMs)] : [];
  return [String(runs), milliseconds.toFixed(3), percent(milliseconds / total.milliseconds), ...arithmetic];
}

/** @type {(a: Cost, b: Cost) => number} */
const slowestFirst = (a, b) => b.milliseconds - a.milliseconds;
const listed = options.top ? steps.toSorted(slowestFirst).slice(0, Number(options.top)) : steps;
const byOp = [...new Set(steps.map(({ op }) => op))]
  .map((op) => ({ op, ...sum(steps.filter((step) => step.op === op)) }))
  .sort(slowestFirst);

const stepRows = listed.map((step) => [step.name.slice(-44), step.op, step.output, ...costCells(step)]);
const opRows = [...byOp, { op: 'All', ...total }].map((cost) => [cost.op, ...costCells(cost)]);
console.log(`${table(['Step', 'Op', 'Output', ...COST_TITLES], stepRows, 3)}

${table(['Op', ...COST_TITLES], opRows)}

${name}, threads: ${model.threads}, FMA peak: ${figure((2 * peakPerMs) / 1e6)} GFLOP/s
Steady median ${figure(steadyMs)} ms, load ${figure(loaded - start)} ms, first call ${figure(answered - loaded)} ms
Error against TensorFlow ${scientific(relativeError(outputs, expectedOutputs(call)))} of the largest output
Arena ${figure(profile.arenaBytes / 1e6)} MB, all tensors ${figure(profile.modelBytes / 1e6)} MB`);
model.close();
