// timeoutMs ends work that would take seconds or hours.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadModel, Tensor } from 'sigrun';
import { modelPath, refusal } from '../support/fixtures.mjs';
import { generated, int32, loadOp } from '../support/single-op.mjs';
import { constant, defineFunction, filesOf, integer, integers, node, text, weight } from '../support/tfjs.mjs';

const pastTimeout = refusal('limit', 'timeoutMs');

const noise = (...shape) => generated(shape, (index) => (Math.imul(index, index * 40503) >>> 8) / 2 ** 24);
const window = { strides: integers(1, 1, 1, 1), padding: text('SAME') };
const volume = { strides: integers(1, 1, 1, 1, 1), padding: text('SAME') };

const LONG_OPS = {
  MatMul: () => [Array(2).fill(noise(3000, 3000))],
  BatchMatMulV2: () => [Array(2).fill(generated([1500, 1500], BigInt, 'int64'))],
  Conv2D: () => [[noise(1, 700, 700, 4), noise(100, 100, 4, 4)], window],
  Conv3D: () => [[noise(1, 60, 60, 60, 2), noise(30, 30, 30, 2, 8)], volume],
  DepthwiseConv2dNative: () => [[noise(1, 700, 700, 4), noise(100, 100, 4, 1)], window],
  MaxPool: () => [[noise(1, 250, 4000, 4)], { ...window, ksize: integers(1, 100, 4000, 1) }],
  AvgPool3D: () => [[noise(1, 100, 100, 100, 4)], { ...volume, ksize: integers(1, 40, 40, 40, 1) }],
  Dilation2D: () => [[noise(1, 700, 700, 1), noise(100, 100, 1)], { ...window, rates: integers(1, 1, 1, 1) }],
  LRN: () => [[noise(1, 1, 500, 4000)], { depth_radius: integer(2000) }],
  SparseSegmentSum: () => [[noise(1, 200_000), ...Array(2).fill(generated([200_000], () => 0, 'int32'))]],
  Mfcc: () => [
    [noise(1, 10_000, 2), int32(16_000)],
    { filterbank_channel_count: integer(1000), dct_coefficient_count: integer(1000) },
  ],
  Svd: () => [[noise(1200, 1200)]],
  SelfAdjointEigV2: () => [[noise(2000, 2000)]],
  Qr: () => [[noise(3000, 3000)]],
  MatrixTriangularSolve: () => [Array(2).fill(noise(3000, 3000))],
  MatrixInverse: () => [[noise(3000, 3000)]],
  NonMaxSuppressionV2: () => [[generated([100_000, 4], (at) => at), noise(100_000), int32(100_000), Tensor.of(0.5)]],
};

for (const [op, describe] of Object.entries(LONG_OPS)) {
  test(`timeoutMs interrupts one long ${op}`, async () => {
    const [inputs, attrs] = describe();
    const { model, run } = await loadOp(op, inputs, attrs, { threads: 2 });
    // The op is the last step, so only a check within it can fail the call.
    assert.throws(() => run({ timeoutMs: 100 }), pastTimeout);
    model.close();
  });
}

test("a model's timeoutMs bounds each call", async () => {
  const count = (await loadModel(modelPath('workbench'), { timeoutMs: 500 })).function('count');
  assert.throws(() => count.call(-1), pastTimeout);
  assert.throws(() => count.call(-1, { timeoutMs: 1e9 }), refusal('limit', 'timeoutMs of 500'));
  assert.equal(count.call(3).toArray(), 3n);
});

test("a model's timeoutMs ends an initialiser that loops for ever", async () => {
  const always = constant('always', 'BOOL');
  const same = { func: { name: 'Same' } };
  const modelInitializer = {
    node: [
      always,
      node('loop', 'While', ['always'], { cond: same, body: same, T: { list: { type: ['DT_BOOL'] } } }),
      node('variable', 'VarHandleOp'),
      node('assign', 'AssignVariableOp', ['variable', 'loop']),
    ],
    library: { function: [defineFunction('Same', [node('or', 'LogicalOr', ['x', 'x'])], 'or:z:0')] },
  };
  await assert.rejects(
    loadModel(
      filesOf({ modelTopology: { node: [always] }, modelInitializer }, [weight('always', 'bool', Uint8Array.of(1))]),
      { timeoutMs: 50 },
    ),
    pastTimeout,
  );
});
