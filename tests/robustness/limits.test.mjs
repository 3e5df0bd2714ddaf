// Small files and inputs that ask for too much. Each is refused without the memory or the time that it asks for.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadModel, Tensor } from 'sigrun';
import { refusal } from '../support/fixtures.mjs';
import { int32, int64, runOp } from '../support/single-op.mjs';
import { call, defineFunction, filesOf, loadGraph, node, placeholder, type } from '../support/tfjs.mjs';

const CAPS = { maxMemory: 64 << 20, timeoutMs: 20_000 };
const one = Tensor.of(1);

/** Gives the error of a limit of sigrun's own, which came before either cap. */
const pastLimit = (part) => (error) => refusal('limit', part)(error) && !/maxMemory|timeoutMs/.test(error.message);

for (const [part, op, inputs, attrs] of [
  ['10 dimensions', 'Reshape', [one, int32(Array(11).fill(1))]],
  ['2147483647 elements', 'Fill', [int32([65536, 65536]), one]],
  ['2147483647 bytes', 'Fill', [int32([2 ** 29]), one]],
  ['a dimension of 4294967296', 'Fill', [int64([2 ** 32, 0]), one]],
  ['a list may have', 'TensorListReserve', [int32(-1), int32(2 ** 30)], { element_dtype: type('FLOAT') }],
]) {
  test(`${op} is refused past ${part}`, () => assert.rejects(runOp(op, inputs, attrs, CAPS), pastLimit(part)));
}

test('a graph of too many nodes is refused before they are parsed', async () => {
  const noOp = '\x0a\x09\x0a\x01n\x12\x04NoOp';
  await assert.rejects(loadModel(Buffer.from(noOp.repeat(2_100_000), 'latin1'), CAPS), pastLimit('2000000 nodes'));
});

/** Each function calls the next, `callsPerLevel` times. */
async function runNested(levels, callsPerLevel, caps = CAPS) {
  const functions = Array.from({ length: levels }, (_, level) => {
    const calls = Array.from({ length: callsPerLevel }, (_, at) =>
      call(`c${at + 1}`, at ? `c${at}:output:0` : 'x', `F${level + 1}`),
    );
    return defineFunction(`F${level}`, calls, `c${callsPerLevel}:output:0`);
  });
  const last = defineFunction(`F${levels}`, [node('minus', 'Neg', ['x'])], 'minus:y:0');
  const model = await loadGraph([placeholder('x'), call('y', 'x', 'F0')], [...functions, last], caps);
  return model.call({ x: 1 }).y.toArray();
}

test('functions may be nested 98 deep, and not 100', async () => {
  assert.equal(await runNested(98, 1), -1);
  await assert.rejects(runNested(100, 1), pastLimit('nested'));
});

test('calls that multiply are refused before they are expanded', () =>
  assert.rejects(runNested(40, 2), pastLimit('2000000 nodes')));

test('calls that multiply within the limit run', async () => {
  assert.equal(await runNested(15, 2, {}), 1);
});

test('a model cannot name files without end', async () => {
  const paths = Array.from({ length: 20_001 }, (_, index) => `${index}.bin`);
  const files = filesOf({ modelTopology: { node: [] }, weightsManifest: [{ paths, weights: [] }] });
  await assert.rejects(loadModel(files), pastLimit('20000 files'));
});

test('a download that announces more than 4 GB is not read', async () => {
  const response = new Response(new ReadableStream(), { headers: { 'content-length': String(2 ** 32 + 1) } });
  await assert.rejects(loadModel(response), pastLimit('4294967296 bytes'));
});
