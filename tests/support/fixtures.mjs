// The models that tests/fixtures/generate.py writes, and assertions about them.
import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { SigrunError } from 'sigrun';
import { readFolder } from '../../scripts/lib/server.mjs';

export const projectRoot = fileURLToPath(new URL('../..', import.meta.url));
export const modelPath = (...parts) => join(projectRoot, 'tests', 'fixtures', 'models', ...parts);
export const expected = JSON.parse(readFileSync(modelPath('expected.json'), 'utf8'));

/** The files of a fixture's folder by path, each after `prefix`. */
export const filesOf = (name, prefix) => readFolder(modelPath(name), prefix);

export function scratchFolder(context) {
  const folder = mkdtempSync(join(tmpdir(), 'sigrun-'));
  context.after(() => rmSync(folder, { recursive: true }));
  return folder;
}

export function assertClose(actual, wanted, tolerance = 1e-5) {
  assert.equal(actual.length, wanted.length);
  wanted.forEach((value, index) => {
    assert.ok(Math.abs(actual[index] - value) <= tolerance, `[${index}] is ${actual[index]}, expected ${value}`);
  });
}

/** Asserts that a model, in a worker or not, gives TensorFlow's results for the `mlp` fixture. It closes the model. */
export async function assertIsMlp(loading) {
  const model = await loading;
  const { y } = await model.call({ x: Float32Array.from(expected.mlp.x) });
  model.close();
  assertClose(y.data, expected.mlp.y);
}

/** For assert.throws() and assert.rejects(): a SigrunError with this code, whose message has all these parts. */
export function refusal(code, ...parts) {
  return (error) => {
    assert.ok(error instanceof SigrunError, `${error.stack} is not a SigrunError`);
    assert.equal(error.code, code, error.message);
    for (const part of parts) assert.ok(error.message.includes(part), `"${error.message}" lacks "${part}"`);
    return true;
  };
}
