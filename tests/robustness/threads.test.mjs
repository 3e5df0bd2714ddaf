// The number of threads, and the pieces that a timeout cuts work into, change no bit of a result.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { generated, int32, loadOp } from '../support/single-op.mjs';
import { integers, text } from '../support/tfjs.mjs';

const window = (stride = 1) => ({ strides: integers(1, stride, stride, 1), padding: text('SAME') });
const image = generated([2, 61, 67, 35]);

/** Each is large enough to be shared out, in sizes that no tile divides. */
const SHARED_OPS = [
  ['MatMul', [generated([1103, 1031]), generated([1031, 1009])]],
  ['MatMul', [generated([1, 2053]), generated([2053, 1021])]],
  ['BatchMatMulV2', [generated([7, 67, 131]), generated([7, 131, 59])]],
  ['Conv2D', [image, generated([3, 3, 35, 67])], window()],
  ['Conv2D', [image, generated([5, 5, 35, 19])], window(2)],
  ['DepthwiseConv2dNative', [image, generated([3, 3, 35, 1])], window()],
  ['AvgPool', [image], { ...window(), ksize: integers(1, 3, 3, 1) }],
  ['ResizeBilinear', [image, int32([131, 127])]],
  ['Softmax', [generated([1021, 1031])]],
  ['Tanh', [generated([1_000_003])]],
  ['Sum', [generated([1_000_003]), int32(0)]],
  ['Mean', [generated([1021, 1031]), int32(0)]],
  ['Mean', [generated([1021, 1031]), int32(1)]],
];

for (const [op, inputs, attrs] of SHARED_OPS) {
  test(`${op} of [${inputs[0].shape}] gives the same bits on any threads`, async () => {
    let first;
    for (const threads of [1, 2, 3, 4]) {
      const { model, run } = await loadOp(op, inputs, attrs, { threads });
      // New threads join in once they are up.
      if (inputs === SHARED_OPS[0][1]) await sleep(300);
      for (const timeoutMs of [undefined, 1e9]) {
        const bits = Buffer.from(run({ timeoutMs }).data.buffer);
        assert.ok(bits.equals((first ??= bits)), `${threads} threads, timeoutMs ${timeoutMs}`);
      }
      model.close();
    }
  });
}
