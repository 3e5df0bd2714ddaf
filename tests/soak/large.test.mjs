// Models of 1 GB, up to the end of WebAssembly's 4 GB. It needs as much memory, and 1 GB of temporary files.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadModel } from 'sigrun';
import { refusal, scratchFolder } from '../support/fixtures.mjs';
import { generated } from '../support/single-op.mjs';
import { writeDenseLayers } from './dense-layers.mjs';
import { megabytes, wasmHeapBytes } from './heap.mjs';

const WIDTH = 4096;
const LAYERS = 16;

test('three models of 1 GB run side by side, and a fourth fails alone', async (context) => {
  const folder = scratchFolder(context);
  writeDenseLayers(folder, WIDTH, LAYERS);
  const x = generated([1, WIDTH]);
  const expected = x.data.map((_, index) => x.data[(index + LAYERS) % WIDTH]);
  const load = async () => {
    const model = await loadModel(folder, { threads: 2 });
    assert.deepEqual(model.call(x).data, expected);
    context.diagnostic(`model ${megabytes(model.inspect().memoryBytes)}, heap ${megabytes(wasmHeapBytes())}`);
    return model;
  };

  const models = [await load(), await load(), await load()];
  assert.ok(wasmHeapBytes() > 3 * 2 ** 30);
  await assert.rejects(load(), refusal('limit', 'out of memory'));
  for (const model of models) assert.deepEqual(model.call(x).data, expected);
  models[0].close();
  await load();
});
