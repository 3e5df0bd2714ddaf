// Reads the names out of the op tables in src/, for docs/ops.md and for the tests of coverage.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { projectRoot } from './shell.mjs';

/** @typedef {{name: string, file: string}} Entry `file` is relative to the folder that was searched. */

/** The first string of a row, as in `{"Relu", relu}`. */
const ROW_NAME = /(?<=\{")\w+(?=",)/g;

/**
 * @param {string} folder Within src/.
 * @param {RegExp} tablePattern
 * @param {RegExp} namePattern
 * @returns {Entry[]}
 */
function entriesOf(folder, tablePattern, namePattern) {
  const root = join(projectRoot, 'src', folder);
  const files = readdirSync(root, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.cc'));
  const entries = files.sort().flatMap((file) => {
    const tables = readFileSync(join(root, file), 'utf8').match(tablePattern) ?? [];
    return tables.flatMap((table) => table.match(namePattern) ?? []).map((name) => ({ name, file }));
  });
  if (!entries.length) throw new Error(`Nothing in src/${folder} matches ${tablePattern}.`);
  return entries;
}

/** The TensorFlow ops that have a kernel. Our own ops start with an underscore, and are left out. */
export function kernelOps() {
  const defined = entriesOf('ops', /OpDefinition \w+\[\] = .*?return k/gs, ROW_NAME);
  // An op that checks its operands runs in place of the element-wise op of its name: see elementwiseOps().
  const checked = new Set(
    defined.filter(({ file }) => file.endsWith('checked_elementwise.cc')).map(({ name }) => name),
  );
  const elementwise = entriesOf('ops', /ElementwiseOp \w+\[\] = .*?return k/gs, ROW_NAME);
  return [...defined, ...elementwise.filter(({ name }) => !checked.has(name))].filter(({ name }) => name[0] !== '_');
}

/** The graph's writer knows these by name, and has no table. */
const STRUCTURAL_OPS = `Const PartitionedCall StatefulPartitionedCall StatelessIf StatelessCase StatelessWhile
  Switch RefSwitch _SwitchN Merge RefMerge Enter RefEnter Exit RefExit`.split(/\s+/);

/** The TensorFlow ops that the importer turns into others, or into the structure of the graph. */
export const importedOps = () => [
  ...entriesOf('import/tensorflow', /Lowering kLowerings\[\] = .*?\n\};/gs, ROW_NAME),
  ...STRUCTURAL_OPS.map((name) => ({ name, file: 'graph_writer.cc' })),
];

const MAPPING_TABLE = /OpMapping \w+\[\] = .*?return k/gs;

export const tfliteBuiltinOps = () => entriesOf('import/tflite', MAPPING_TABLE, /(?<=\{\d+,\s+")\w+/g);

export const tfliteCustomOps = () => entriesOf('import/tflite', MAPPING_TABLE, /(?<=\{kCustom,\s+")\w+/g);
