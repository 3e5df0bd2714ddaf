import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { test } from 'node:test';
import { coveredOps } from './fixtures.mjs';

const OPS_FOLDER = new URL('../../src/ops/', import.meta.url);
const UNRECORDABLE = [
  // These read a SavedModel's assets, which a GraphDef does not have.
  'InitializeTableFromTextFile',
  'InitializeTableFromTextFileV2',
  // TensorFlow has no such op. The cases of the fused ops are lowered to it.
  'Prelu',
];

/** The names in the op tables, but for our own ops, which start with an underscore and which TensorFlow cannot run. */
function tensorFlowOps() {
  return readdirSync(OPS_FOLDER, { recursive: true })
    .filter((file) => file.endsWith('.cc'))
    .flatMap(
      (file) =>
        readFileSync(new URL(file, OPS_FOLDER), 'utf8').match(
          /(?:OpDefinition|ElementwiseOp) \w+\[\] = .*?return k/gs,
        ) ?? [],
    )
    .flatMap((table) => table.match(/(?<=\{")[A-Z]\w*(?=",)/g) ?? []);
}

test('every op of the tables has a case that runs to a result', () => {
  const ops = tensorFlowOps();
  assert.ok(ops.includes('Conv2D') && ops.includes('Mul'), 'the op tables were not found');
  const covered = coveredOps();
  assert.deepEqual(
    ops.filter((op) => !covered.has(op) && !UNRECORDABLE.includes(op)),
    [],
  );
});
