// Memory is flat over long use.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { loadModel } from 'sigrun';
import { modelPath, projectRoot, refusal } from '../support/fixtures.mjs';
import { generated } from '../support/single-op.mjs';
import { jsHeapBytes, megabytes, wasmHeapBytes } from './heap.mjs';

const LANGUAGE_ID = join(projectRoot, 'examples', 'language-id', 'model');
const JS_NOISE_BYTES = 1e6;

/** Compares the memory after `count` rounds with that after a tenth as many before them. */
async function assertFlat(context, count, round, model) {
  const measure = async () => ({ js: await jsHeapBytes(), wasm: wasmHeapBytes(), model: model?.inspect().memoryBytes });
  for (let index = 0; index < count / 10; index++) await round(index);
  const before = await measure();
  for (let index = 0; index < count; index++) await round(index);
  const after = await measure();
  context.diagnostic(`before ${JSON.stringify(before)}, after ${JSON.stringify(after)}`);
  assert.ok(after.js < before.js + JS_NOISE_BYTES, `JavaScript's heap grew to ${megabytes(after.js)}`);
  assert.equal(after.wasm, before.wasm);
  assert.equal(after.model, before.model);
  model?.close();
}

test('100,000 calls', async (context) => {
  const model = await loadModel(LANGUAGE_ID);
  const call = () => model.call({ text: ['the same bits every time'] }).scores.data;
  const first = call();
  await assertFlat(context, 100_000, () => assert.deepEqual(call(), first), model);
});

test('10,000 shapes', async (context) => {
  const model = await loadModel(modelPath('workbench'));
  const pick = model.function('pick');
  let length = 0;
  await assertFlat(context, 10_000, () => pick.call({ values: generated([++length]), index: 0 }), model);
});

test('10,000 failing calls of each kind', async (context) => {
  const model = await loadModel(modelPath('workbench'), { maxMemory: 2e6 });
  const failures = [
    ['execution', () => model.function('pick').call({ values: [1], index: 1 })],
    ['limit', () => model.function('fill').call(1e6)],
    ['limit', () => model.function('count').call(-1, { timeoutMs: 0.05 })],
    ['invalid-argument', () => model.function('square').call([1])],
  ];
  await assertFlat(
    context,
    10_000,
    () => failures.forEach(([code, call]) => assert.throws(call, refusal(code))),
    model,
  );
});

const loadAndCall = async () => {
  const model = await loadModel(LANGUAGE_ID);
  model.call({ text: ['once'] });
  return model;
};

test('1,000 loads, closed', (context) => assertFlat(context, 1000, async () => (await loadAndCall()).close()));

test('1,000 failing loads', (context) =>
  assertFlat(context, 1000, (index) =>
    assert.rejects(loadModel(LANGUAGE_ID, { maxMemory: 1 + 331 * (index % 1000) })),
  ));

test('1,000 loads, left to the garbage collector', async (context) => {
  const unfreedBytes = 1000 * (await loadAndCall()).inspect().memoryBytes;
  const peaks = [];
  for (let thousand = 0; thousand < 2; thousand++) {
    for (let index = 0; index < 1000; index++) await loadAndCall();
    peaks.push(wasmHeapBytes());
  }
  context.diagnostic(`heap ${peaks.map(megabytes).join(', then ')}; a thousand models take ${megabytes(unfreedBytes)}`);
  assert.ok(peaks[1] < unfreedBytes / 4);
});

test(
  'cancelled loads, cancelled calls and closing leave no thread',
  { skip: process.platform !== 'linux' },
  async (context) => {
    const threadCount = () => Number(/Threads:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1]);
    const before = threadCount();
    for (let round = 0; round < 10; round++) {
      const options = { worker: true, threads: 2 };
      const cancelled = loadModel(modelPath('workbench'), { ...options, signal: AbortSignal.timeout(15 * round) });
      await cancelled.then(
        (model) => model.close(),
        (error) => assert.equal(error.name, 'TimeoutError'),
      );
      const model = await loadModel(modelPath('workbench'), options);
      const count = model.function('count');
      await assert.rejects(count.call(-1, { signal: AbortSignal.timeout(10) }), { name: 'TimeoutError' });
      const endless = assert.rejects(count.call(-1), refusal('closed'));
      await sleep(10);
      model.close();
      await endless;
    }
    for (let wait = 0; wait < 300 && threadCount() > before; wait++) await sleep(100);
    context.diagnostic(`${before} threads before, ${threadCount()} after`);
    assert.ok(threadCount() <= before);
  },
);
