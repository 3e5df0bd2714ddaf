// Compares sigrun with TensorFlow on one network of each family in keras.applications, and on two pretrained ones.
// Usage: npm run check-networks [-- NAME_PART...]
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { modelsRoot, readCase } from '../../bench/lib/case.mjs';
import { checkCase } from '../../bench/lib/check.mjs';
import { scientific, table } from '../../bench/lib/format.mjs';
import { runPython } from '../lib/python.mjs';

const parts = process.argv.slice(2);
runPython('scripts/check-networks/export.py', parts);
const names = readdirSync(join(modelsRoot, 'networks')).filter(
  (name) => parts.length === 0 || parts.some((part) => name.includes(part)),
);

const rows = [];
for (const name of names) {
  const recorded = readCase(join('networks', name));
  const { error, failure } = await checkCase(recorded);
  if (failure) process.exitCode = 1;
  const shape = recorded.calls[0]?.inputs[0]?.shape.join(' × ') ?? '';
  rows.push([name, recorded.weights ?? '', shape, failure ?? 'matches', scientific(error)]);
}
console.log(table(['Network', 'Weights', 'Input', 'Result', 'Largest error ÷ largest output'], rows, 4));
