// The op tables, against the cases and the docs.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { test } from 'node:test';
import { importedOps, kernelOps, tfliteBuiltinOps, tfliteCustomOps } from '../../scripts/lib/op-tables.mjs';
import { projectRoot } from '../../scripts/lib/shell.mjs';
import { coveredOps } from './fixtures.mjs';

const UNRECORDABLE = [
  // These read a SavedModel's assets, which a GraphDef does not have.
  'InitializeTableFromTextFile',
  'InitializeTableFromTextFileV2',
  // TensorFlow has no such op. The cases of the fused ops are lowered to it.
  'Prelu',
];

const namesOf = (entries) => entries.map(({ name }) => name);

test('every op of the tables has a case that runs to a result', () => {
  const covered = coveredOps();
  assert.deepEqual(
    namesOf(kernelOps()).filter((op) => !covered.has(op) && !UNRECORDABLE.includes(op)),
    [],
  );
});

test('no op is in two tables, where one would hide the other', () => {
  for (const entries of [
    [...kernelOps(), ...importedOps()],
    [...tfliteBuiltinOps(), ...tfliteCustomOps()],
  ]) {
    assert.deepEqual(
      namesOf(entries).filter((name, index, names) => names.indexOf(name) !== index),
      [],
    );
  }
});

test('docs/ops.md lists the ops of the tables', () => {
  const options = { cwd: projectRoot, encoding: 'utf8' };
  const { status, stderr } = spawnSync(process.execPath, ['scripts/ops-page.mjs', '--check'], options);
  assert.deepEqual([stderr, status], ['', 0]);
});
