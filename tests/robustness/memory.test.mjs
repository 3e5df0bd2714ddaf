// maxMemory counts everything that a model makes WebAssembly allocate.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadModel, Tensor, TString } from 'sigrun';
import { assertIsMlp, modelPath, refusal } from '../support/fixtures.mjs';
import { generated, int32, runOp } from '../support/single-op.mjs';
import { loadGraph, node, placeholder } from '../support/tfjs.mjs';

const maxMemory = 1 << 20;
const pastMaxMemory = refusal('limit', 'maxMemory');

test('the bytes of strings count', async () => {
  const tile = (times) => runOp('Tile', [TString.vectorOf('x'.repeat(10_000)), int32([times])], {}, { maxMemory });
  assert.equal((await tile(10)).data.length, 10);
  await assert.rejects(tile(1000), pastMaxMemory);
});

test('inputs count', async () => {
  const model = await loadModel(modelPath('workbench'), { maxMemory });
  const [floats, strings] = [model.function('echo_float32'), model.function('echo_string')];
  assert.throws(() => floats.call(Tensor.of(new Float32Array(maxMemory))), pastMaxMemory);
  assert.throws(() => strings.call('x'.repeat(maxMemory)), pastMaxMemory);
  assert.equal(floats.call(1).toArray(), 1);
});

test("a decomposition's workspace counts", async () => {
  const matrix = generated([200, 200]);
  const determinant = (bytesPerElement) =>
    runOp('MatrixDeterminant', [matrix], {}, { maxMemory: matrix.data.length * bytesPerElement });
  // The input, its copy in float64, and the factors of that take 4 + 8 + 8 bytes.
  await assert.rejects(determinant(18), pastMaxMemory);
  assert.deepEqual((await determinant(30)).shape, []);
});

test('the graph counts', async () => {
  const chain = Array.from({ length: 20_000 }, (_, index) => node(`n${index + 1}`, 'Neg', [`n${index}`]));
  await assert.rejects(loadGraph([placeholder('n0'), ...chain], [], { maxMemory }), pastMaxMemory);
});

test('at any maxMemory a model works or fails with `limit`, and leaves the others alone', async () => {
  const bystander = await loadModel(modelPath('mlp'));
  const outcomes = new Set();
  for (let bytes = 1; bytes < 600_000; bytes += 997) {
    let model;
    try {
      model = await loadModel(modelPath('workbench'), { maxMemory: bytes, threads: 1 });
      assert.deepEqual(model.function('look_up').call(['two']).toArray(), [2n]);
      assert.equal(model.function('count').call(3).toArray(), 3n);
      outcomes.add('result');
    } catch (error) {
      outcomes.add(pastMaxMemory(error) && 'limit');
    }
    model?.close();
  }
  assert.deepEqual([...outcomes], ['limit', 'result']);
  await assertIsMlp(bystander);
});
