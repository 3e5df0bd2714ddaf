import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadModel, Signature, Tensor, TString } from 'sigrun';
import { assertClose, assertIsMlp, expected, modelPath, refusal } from '../support/fixtures.mjs';

const mlp = await loadModel(modelPath('mlp'));
const workbench = await loadModel(modelPath('workbench'));

test('an input is a tensor, a typed array or nested arrays', () => {
  const { x, y } = expected.mlp;
  for (const input of [Tensor.of(x, [2, 32]), Float32Array.from(x), [x.slice(0, 32), x.slice(32)]]) {
    assert.deepEqual(mlp.call({ x: input }).y.shape, [2, 4]);
    assertClose(mlp.call({ x: input }).y.data, y);
    assertClose(mlp.call(input).data, y);
  }
});

test('every dtype crosses unchanged', () => {
  const samples = {
    float32: [NaN, -0, Infinity],
    float64: [Math.PI, Number.MIN_VALUE],
    int8: [-128, 127],
    int16: [-32768],
    int32: [-(2 ** 31)],
    int64: [-(2n ** 63n), 2n ** 63n - 1n],
    uint8: [255],
    uint16: [65535],
    uint32: [2 ** 32 - 1],
    uint64: [2n ** 64n - 1n],
    bool: [true, false],
    string: ['', '\uFEFFa\0ভা'],
  };
  for (const [dtype, values] of Object.entries(samples)) {
    for (const input of [[values], values[0], []]) {
      const echo = workbench.function(`echo_${dtype}`).call(input);
      assert.deepEqual([echo.dtype, echo.toArray()], [dtype, input]);
    }
  }
  assert.deepEqual(
    workbench.function('echo_bool').call(Tensor.of(Uint8Array.of(0, 7), [2], 'bool')).data,
    Uint8Array.of(0, 1),
  );
});

test('strings cross byte for byte, however many', () => {
  const echo = workbench.function('echo_string');
  const arrays = [Uint8Array.of(0xff, 0, 0xc3), new Uint8Array(100_000).fill(0x80)];
  assert.deepEqual(echo.call(TString.tensorOfBytes(arrays)).asBytes(), arrays);
  const words = Array.from({ length: 100_000 }, (_, index) => `কথা${index}`);
  assert.deepEqual(echo.call(words).data, words);
});

test('a wrong input is refused by name', () => {
  const detached = Tensor.of(new Float32Array(32), [1, 32]);
  structuredClone(detached.data, { transfer: [detached.data.buffer] });
  const inputs = [
    new Int32Array(32),
    new Float32Array(33),
    Tensor.of([[1, 2]]),
    [['a']],
    null,
    undefined,
    {},
    detached,
  ];
  for (const x of inputs) assert.throws(() => mlp.call({ x }), refusal('invalid-argument', 'input "x"'));
  assert.throws(() => mlp.call({ z: 1 }), refusal('invalid-argument', 'unknown input "z"', 'missing input "x"'));
  assert.throws(() => workbench.function('count').call(0.5), refusal('invalid-argument', '"steps"', 'int64'));
  assert.throws(() => workbench.function('square').call(new Float32Array(4)), refusal('invalid-argument', 'Tensor.of'));
  assert.throws(() => workbench.function('pick').call([1]), refusal('invalid-argument', '"values"', '"index"'));
  assert.throws(() => workbench.function(), refusal('not-found', 'serving_default', '"accumulate"'));
});

test('variables keep their state, and each model has its own', async () => {
  const [first, second] = await Promise.all([1, 2].map(() => loadModel(modelPath('workbench'))));
  first.function('accumulate').call(2);
  assert.equal(first.function('accumulate').call(3).toArray(), 5);
  assert.equal(first.function('total').call().total.toArray(), 5);
  assert.equal(second.function('total').call().total.toArray(), 0);
});

test('a result outlives later calls, heap growth and close()', async () => {
  const model = await loadModel(modelPath('workbench'));
  const ones = model.function('fill').call(3);
  assert.equal(model.function('fill').call(20e6).data.at(-1), 1);
  const echo = model.function('echo_float32');
  assert.deepEqual(echo.call([7, 8, 9]).toArray(), [7, 8, 9]);
  model.close();
  model[Symbol.dispose]();
  assert.deepEqual(ones.toArray(), [1, 1, 1]);
  for (const use of [
    () => echo.call(1),
    () => model.function('fill'),
    () => model.signatures(),
    () => model.inspect(),
  ]) {
    assert.throws(use, refusal('closed'));
  }
});

test('failed calls leave the model usable, and leak neither stack nor tensors', () => {
  const pick = workbench.function('pick');
  const fail = () => assert.throws(() => pick.call({ values: [1, 2], index: 2 }), refusal('execution', 'Gather'));
  fail();
  const before = workbench.inspect().memoryBytes;
  for (let round = 0; round < 20_000; round++) fail();
  assert.equal(workbench.inspect().memoryBytes, before);
  assert.equal(pick.call({ values: [1, 2], index: 1 }).picked.toArray(), 2);
});

test('timeoutMs stops an endless loop', () => {
  const count = workbench.function('count');
  assert.throws(() => count.call(-1, { timeoutMs: 20 }), refusal('limit', 'timeoutMs'));
  assert.throws(() => count.call(1, { timeoutMs: -1 }), refusal('invalid-argument', 'timeoutMs'));
  assert.equal(count.call(1000).toArray(), 1000n);
});

test('maxMemory and the size of a tensor are limits', async () => {
  const fill = (await loadModel(modelPath('workbench'), { maxMemory: 1e6 })).function('fill');
  assert.throws(() => fill.call(1e6), refusal('limit', 'maxMemory'));
  assert.equal(fill.call(10).data.length, 10);
  assert.throws(() => workbench.function('fill').call(2 ** 31 - 1), refusal('limit'));
  await assert.rejects(assertIsMlp(loadModel(modelPath('mlp'), { maxMemory: 1000 })), refusal('limit', 'maxMemory'));
});

test('a profile shares the time out among the steps', () => {
  const { steps, modelBytes } = mlp.function().profile({ x: new Float32Array(32 * 100) });
  const sum = (field) => steps.reduce((total, step) => total + step[field], 0);
  assert.equal(sum('multiplyAdds'), 100 * (32 * 64 + 64 * 4));
  assertClose([sum('share')], [1]);
  assert.ok(modelBytes >= 4 * 32 * 64);
});

test('a model with a missing op can be inspected, and its other tensors fetched', async () => {
  const model = await loadModel(modelPath('unknown-op.pb'));
  assert.throws(() => model.function(), refusal('unsupported-op', 'Frobnicate'));
  const { format, ops } = model.inspect();
  assert.deepEqual([format, ops[0].missing, ops[0].counts.get('Mul')], ['graph-def', ['Frobnicate'], 1]);
  const half = Signature.builder().input('x', 'x').output('half', 'half').build();
  assert.deepEqual(model.function(half).call([4]).toArray(), [2]);
});

test('tags choose the MetaGraph', async () => {
  const versionOf = async (tags) => (await loadModel(modelPath('tagged'), { tags })).call().version.toArray();
  assert.deepEqual([await versionOf(undefined), await versionOf(['tuned', 'serve'])], [1, 2]);
  await assert.rejects(versionOf(['train']), refusal('not-found', 'tuned'));
  assert.deepEqual((await loadModel(modelPath('tagged'))).inspect().tagSets, [['serve'], ['serve', 'tuned']]);
});

test('a quantised model takes and gives stored or real values', async () => {
  const model = await loadModel(modelPath('mlp-int8.tflite'));
  const { scale, zeroPoint, x, y } = expected.quantized;
  const input = model.function().signature.getInputs().get('x');
  assert.deepEqual([input.dtype, input.scale, input.zeroPoint], ['int8', scale, zeroPoint]);

  const stored = model.call(Int8Array.from(x));
  assert.equal(stored.dtype, 'int8');
  assertClose(stored.data, y, 1);
  assert.deepEqual(model.call(Float32Array.from(expected.mlp.x)).data, stored.data);
  assertClose(stored.dequantize().data, expected.mlp.y, 3 * stored.quantization.scale);
  assert.deepEqual(model.call(new Float32Array(32).fill(1e9)).data, model.call(new Int8Array(32).fill(127)).data);
  assert.throws(() => model.call([expected.mlp.x.slice(32)]), refusal('invalid-argument', 'Float32Array'));
});

test('the files attached to a .tflite can be read', async () => {
  const files = await (await loadModel(modelPath('mlp-int8.tflite'))).attachedFiles();
  assert.deepEqual(files, new Map([['labels.txt', new TextEncoder().encode('north\neast\nsouth\nwest\n')]]));
  assert.equal((await mlp.attachedFiles()).size, 0);
});
