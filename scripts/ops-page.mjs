// Rewrites the lists at the end of docs/ops.md from the op tables. With --check, it only fails if they are stale.
import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { importedOps, kernelOps, tfliteBuiltinOps, tfliteCustomOps } from './lib/op-tables.mjs';
import { projectRoot, stop } from './lib/shell.mjs';

/** @typedef {import('./lib/op-tables.mjs').Entry} Entry */

const PAGE = join(projectRoot, 'docs', 'ops.md');
const MARKER = '<!-- `node scripts/ops-page.mjs` writes what follows. -->\n';

/** @type {Record<string, string>} By folder of src/ops. */
const FAMILIES = {
  array: 'Arrays',
  math: 'Arithmetic and reductions',
  linear: 'Convolutions and matrix products',
  nn: 'Other network layers',
  linalg: 'Linear algebra',
  image: 'Images',
  signal: 'Signals and audio',
  text: 'Strings and examples',
  lookup: 'Lookup tables',
  sparse: 'Sparse, ragged and segment ops',
  random: 'Random numbers',
  list: 'Tensor lists and arrays',
  variable: 'Variables',
  control: 'Control flow and diagnostics',
};

/**
 * @param {string} heading
 * @param {Entry[]} entries
 */
function section(heading, entries) {
  const names = entries.map(({ name }) => name).sort();
  const list = `\`${names.join('`, `')}\`.`;
  return `${heading} (${names.length})\n\n${list.replace(/(.{1,119}[,.]) ?/g, '$1\n')}`;
}

function lists() {
  const kernels = kernelOps();
  const folders = new Set(kernels.map(({ file }) => dirname(file)));
  const untitled = [...folders].find((folder) => !FAMILIES[folder]);
  if (untitled) stop(`src/ops/${untitled} needs a title in FAMILIES.`);
  const families = Object.entries(FAMILIES).map(([folder, title]) => {
    const members = kernels.filter(({ file }) => dirname(file) === folder);
    return section(`### ${title}`, members);
  });
  const imported = importedOps();
  const fused = imported.filter(({ name }) => name.includes('Fused'));
  const rewritten = imported.filter((entry) => !fused.includes(entry));
  return [
    `## TensorFlow ops (${kernels.length + rewritten.length})\n`,
    ...families,
    section('### Rewritten at import', rewritten),
    section('## Fused ops of TF.js and Grappler', fused),
    section('## TFLite builtin ops', tfliteBuiltinOps()),
    section('## TFLite custom ops', tfliteCustomOps()),
  ].join('\n');
}

const { values } = parseArgs({ options: { check: { type: 'boolean' } } });
const page = readFileSync(PAGE, 'utf8');
const current = `${page.split(MARKER)[0]}${MARKER}\n${lists()}`;
if (!values.check) writeFileSync(PAGE, current);
else if (page !== current) stop('docs/ops.md does not match the op tables. Run: node scripts/ops-page.mjs');
