import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { loadModel, Signature, TString } from 'sigrun';
import { assertIsMlp, filesOf, modelPath, refusal } from '../support/fixtures.mjs';
import { serve } from '../support/server.mjs';

const ENDLESS = -1;

async function workbenchIn(context) {
  const model = await loadModel(modelPath('workbench'), { worker: true, threads: 1 });
  context.after(() => model.close());
  return model;
}

test('a worker loads from disk, from a URL and from bytes, which it leaves to their owner', async (context) => {
  const files = filesOf('mlp');
  const { url } = await serve(context, files);
  for (const source of [modelPath('mlp'), url, files]) await assertIsMlp(loadModel(source, { worker: true }));
  assert.deepEqual(files, filesOf('mlp'));
  files['variables/variables.index'] = new Uint8Array(100);
  await assert.rejects(loadModel(files, { worker: true }), refusal('invalid-model', 'variables.index'));
});

test('the API is the same, with promises', async (context) => {
  const model = await workbenchIn(context);
  const echo = await model.function('echo_string').call(['ভালো', '']);
  assert.ok(echo instanceof TString);
  assert.deepEqual(echo.data, ['ভালো', '']);
  await assert.rejects(model.function('pick').call({ values: [1], index: 1 }), refusal('execution', 'Gather'));
  await assert.rejects(model.function('pick').call({}), refusal('invalid-argument', '"values"'));
  await assert.rejects(model.function('count').call(ENDLESS, { timeoutMs: 20 }), refusal('limit'));
  assert.throws(() => model.function('absent'), refusal('not-found'));
  assert.equal((await model.inspect()).format, 'saved-model');
  assert.equal((await model.function('square').profile([[1]])).steps.at(-1).output, 'float32[1, 1]');
});

test('a built signature is described by the worker', async () => {
  const model = await loadModel(modelPath('unknown-op.pb'), { worker: true });
  const half = model.function(Signature.builder().input('x', 'x').output('half', 'half').build());
  assert.deepEqual((await half.call([4])).toArray(), [2]);
  assert.equal(half.signature.getInputs().get('x').dtype, 'float32');
  await assert.rejects(model.call([4]), refusal('unsupported-op', 'Frobnicate'));
  model.close();
});

test('calls run in order, on their inputs as they were', async (context) => {
  const model = await workbenchIn(context);
  await model.function('total').ready;
  const amount = Int32Array.of(1);
  const first = model.function('accumulate').call(amount);
  amount[0] = 10;
  const second = model.function('accumulate').call(amount);
  const third = model.function('total').call();
  assert.deepEqual(
    [await first, await second, (await third).total].map((tensor) => tensor.toArray()),
    [1, 11, 11],
  );
});

test('a signal stops the running call, and withdraws a waiting one', async (context) => {
  const model = await workbenchIn(context);
  await model.function('count').ready;
  const controller = new AbortController();
  const { signal } = controller;
  const calls = [model.function('count').call(ENDLESS, { signal }), model.function('accumulate').call(1, { signal })];
  await sleep(50);
  controller.abort();
  await Promise.all(calls.map((call) => assert.rejects(call, (error) => error === signal.reason)));
  const { total } = await model.function('total').call({}, { signal: new AbortController().signal });
  assert.equal(total.toArray(), 0);
});

test('close() rejects every call under way', async (context) => {
  const model = await workbenchIn(context);
  const count = model.function('count');
  const requests = [count.call(ENDLESS), count.call(1), model.inspect()];
  await sleep(50);
  model.close();
  requests.push(count.call(1), model.inspect());
  await Promise.all(requests.map((request) => assert.rejects(request, refusal('closed'))));
});
