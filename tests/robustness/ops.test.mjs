// Operands and graphs that once overran memory, overflowed, hung or leaked.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadModel, Signature, TString } from 'sigrun';
import { refusal } from '../support/fixtures.mjs';
import { generated, runOp, zeros } from '../support/single-op.mjs';
import { integer, integers, loadGraph, node, text, type } from '../support/tfjs.mjs';

test('nothing can come to hold itself', async () => {
  const variable = node('variable', 'VarHandleOp');
  const holders = [
    [
      node('assign', 'AssignVariableOp', ['variable', 'variable']),
      node('y', 'ReadVariableOp', ['variable', '^assign']),
    ],
    [node('optional', 'OptionalFromValue', ['variable']), node('y', 'OptionalHasValue', ['optional'])],
    [node('ragged', 'RaggedTensorToVariant', ['variable']), node('y', 'Size', ['ragged'])],
  ];
  for (const holder of holders) {
    const model = await loadGraph([variable, ...holder]);
    assert.throws(
      () => model.function(Signature.builder().output('y', 'y').build()).call({}),
      refusal('unsupported-op', 'resources'),
      holder[0].op,
    );
  }
});

test('a field of a protocol buffer cannot have a length that is negative in 32 bits', async () => {
  // As -6, it would lead back to the start of the field.
  const endless = Uint8Array.of(0x0a, 0xfa, 0xff, 0xff, 0xff, 0x0f, 0, 0);
  await assert.rejects(loadModel(endless), refusal('invalid-model', 'corrupt'));
  await assert.rejects(
    runOp('ParseTensor', [TString.tensorOfBytes([], [endless])], { out_type: type('FLOAT') }),
    refusal('execution', 'corrupt'),
  );
});

test('AsString refuses a precision that printf cannot count to', () =>
  assert.rejects(runOp('AsString', [zeros(1)], { precision: integer(2 ** 31 - 1) }), refusal('limit', 'precision')));

test('a stride or a dilation far past the input gives the one output that fits', async () => {
  const vast = integers(1, 2 ** 29, 2 ** 29, 1);
  const [image, filter] = [generated([1, 2, 2, 20], (at) => at), generated([1, 1, 20, 1], () => 1)];
  const attrs = { strides: vast, dilations: vast, padding: text('VALID') };
  assert.deepEqual((await runOp('Conv2D', [image, filter], attrs)).toArray(), [[[[190]]]]);
  assert.deepEqual((await runOp('DepthwiseConv2dNative', [image, filter], attrs)).data, image.data.slice(0, 20));
});
