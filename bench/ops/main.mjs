// Times each family of ops from JavaScript, at a small and a large size, beside TensorFlow. Both get one thread.
// Usage: npm run bench:ops [-- NAME_PART...]
import { readFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { runPython } from '../../scripts/lib/python.mjs';
import { modelsRoot, readCase } from '../lib/case.mjs';
import { checkCase } from '../lib/check.mjs';
import { figure, ratio, table } from '../lib/format.mjs';
import { steadyMedian } from '../lib/timing.mjs';

const SIZES = /** @type {const} */ (['small', 'large']);
const BUDGET_MS = 100;

runPython('bench/ops/generate.py', process.argv.slice(2));
/** @type {Record<'family' | 'name' | 'small' | 'large', string>[]} */
const workloads = JSON.parse(readFileSync(join(modelsRoot, 'ops', 'index.json'), 'utf8'));

const rows = [];
const failures = [];
for (const workload of workloads) {
  const row = [workload.family, workload.name];
  for (const size of SIZES) {
    const recorded = readCase(join('ops', workload[size]));
    const tensorflowMs = Number(recorded.tensorflowMs);
    const { measured, failure } = await checkCase(recorded, (repeat) => steadyMedian(repeat, BUDGET_MS));
    if (failure) failures.push(`- ${workload.name}, ${size}: ${failure}`);
    row.push(measured ? figure(measured) : '–', figure(tensorflowMs), measured ? ratio(measured / tensorflowMs) : '');
  }
  rows.push(row);
}

const titles = SIZES.flatMap((size) => [`sigrun, ${size}`, `TensorFlow, ${size}`, 'sigrun ÷ TensorFlow']);
console.log(`Median ms of a call. Node ${process.versions.node}, ${cpus()[0]?.model}.\n`);
console.log(table(['Family', 'Op', ...titles], rows, 2));
if (failures.length > 0) {
  console.log(`\n${failures.join('\n')}`);
  process.exitCode = 1;
}
