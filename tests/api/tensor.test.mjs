import assert from 'node:assert/strict';
import { test } from 'node:test';
import { DataType, Tensor, TString } from 'sigrun';
import { assertClose, expected, refusal } from '../support/fixtures.mjs';

const hex = (tensor) => tensor.asBytes().map((bytes) => Buffer.from(bytes).toString('hex'));

test('Tensor.of infers the dtype and the shape', () => {
  const cases = [
    [1.5, DataType.FLOAT, [], Float32Array.of(1.5)],
    [[[1], [2]], DataType.FLOAT, [2, 1], Float32Array.of(1, 2)],
    [[[], []], DataType.FLOAT, [2, 0], Float32Array.of()],
    [[2n ** 62n], DataType.INT64, [1], BigInt64Array.of(2n ** 62n)],
    [[true, false], DataType.BOOL, [2], Uint8Array.of(1, 0)],
    [[['a', 'b']], DataType.STRING, [1, 2], ['a', 'b']],
  ];
  for (const [values, dtype, shape, data] of cases) {
    const tensor = Tensor.of(values);
    assert.deepEqual([tensor.dtype, tensor.shape, tensor.data, tensor.toArray()], [dtype, shape, data, values]);
  }
  assert.ok(Tensor.of('text') instanceof TString);
});

test('Tensor.of takes any part of a typed array', () => {
  assert.deepEqual(Tensor.of(Int16Array.of(1, 2, 3, 4, 5).subarray(1, 3), [2, 1]).toArray(), [[2], [3]]);
  assert.deepEqual(Tensor.of(Uint8ClampedArray.of(1, 2, 3).subarray(1)).data, Uint8Array.of(2, 3));
  assert.deepEqual(Tensor.of(Int32Array.of(7), [], 'int64').data, BigInt64Array.of(7n));
});

test('Tensor.of refuses what it cannot hold exactly', () => {
  const cases = [
    [1.5, 'int32'],
    [256, 'uint8'],
    [-1n, 'uint64'],
    [2 ** 53, 'int64'],
    [2, 'bool'],
    [NaN, 'int8'],
    ['1', 'float32'],
    [1, 'string'],
    [null, 'float32'],
    [1, 'float16'],
  ];
  for (const [value, dtype] of cases) assert.throws(() => Tensor.of([value], [1], dtype), refusal('invalid-argument'));
});

test('Tensor.of refuses shapes that do not fit', () => {
  for (const shape of [[3], [-1], [1.5, 2], 2])
    assert.throws(() => Tensor.of([1, 2], shape), refusal('invalid-argument'));
  assert.throws(() => Tensor.of([[1], [2, 3]]), refusal('invalid-argument', 'ragged'));
  assert.throws(() => Tensor.of([1, [2]]), refusal('invalid-argument'));
  const cycle = [];
  cycle.push(cycle);
  assert.throws(() => Tensor.of(cycle), refusal('limit', 'dimensions'));
});

test('TString encodes each charset as Java does, and decodes it again', () => {
  const cases = [
    ['UTF-8', 'é🐥', 'c3a9f09f90a5'],
    ['UTF-16', 'é🐥', 'feff00e9d83ddc25'],
    ['UTF-16BE', 'é', '00e9'],
    ['UTF-16LE', 'é', 'e900'],
    ['ISO-8859-1', 'é\x80', 'e980'],
    ['US-ASCII', 'e', '65'],
  ];
  for (const [charset, text, bytes] of cases) {
    const tensor = TString.tensorOf(charset, [2], [text, '']);
    assert.deepEqual(hex(tensor), [bytes, '']);
    assert.deepEqual(tensor.data, [text, '']);
    assert.deepEqual(TString.tensorOfBytes(tensor.asBytes()).using(charset).data, [text, '']);
  }
  assert.throws(() => TString.tensorOf('US-ASCII', ['é']), refusal('invalid-argument', 'US-ASCII', 'é'));
  assert.throws(() => TString.tensorOf('EBCDIC', ['e']), refusal('invalid-argument', 'EBCDIC'));
});

test('TString encodes and decodes in bulk as it would string by string', () => {
  const texts = ['', 'a', '\0', 'é', 'ভা', '🐥', '\uFEFF', '\uFFFD', '\ud83d', '\udc25'];
  for (const strings of texts.flatMap((first) => texts.map((second) => [first, second, 'z']))) {
    const tensor = TString.vectorOf(...strings);
    assert.deepEqual(
      hex(tensor),
      strings.map((text) => Buffer.from(text).toString('hex')),
    );
    assert.deepEqual(
      tensor.data,
      strings.map((text) => text.toWellFormed()),
    );
  }
  const pieces = ['', '61', 'c3', 'a9', 'c3a9', 'f09f', '90a5', 'ff', 'efbbbf'].map((piece) =>
    Buffer.from(piece, 'hex'),
  );
  for (const arrays of pieces.flatMap((first) => pieces.map((second) => [first, second]))) {
    assert.deepEqual(TString.tensorOfBytes(arrays).data, arrays.map(String));
  }
});

test('TString is immutable', () => {
  const bytes = Uint8Array.of(1, 2);
  const tensor = TString.tensorOfBytes([[bytes]]);
  bytes[0] = 9;
  tensor.asBytes()[0][1] = 9;
  assert.deepEqual([tensor.shape, hex(tensor)], [[1, 1], ['0102']]);
});

test('Tensor.fromImage resizes pixels as tf.image.resize does', () => {
  const { rgba, height, width, size, rgb } = expected.image;
  const tensor = Tensor.fromImage({ data: Uint8ClampedArray.from(rgba), height, width }, { size, range: [0, 255] });
  assert.deepEqual(tensor.shape, [1, ...size, 3]);
  assertClose(tensor.data, rgb, 1e-3);
});

test('Tensor.fromImage scales to the range', () => {
  const pixel = { data: Uint8Array.of(0, 51, 255, 255), height: 1, width: 1 };
  assertClose(Tensor.fromImage(pixel).data, [0, 0.2, 1]);
  assertClose(Tensor.fromImage(pixel, { range: [-1, 1] }).data, [-1, -0.6, 1]);
  assert.deepEqual(Tensor.fromImage(pixel, { dtype: 'uint8' }).data, Uint8Array.of(0, 51, 255));
  assert.deepEqual(Tensor.fromImage(pixel, { dtype: 'int8' }).data, Int8Array.of(-128, -77, 127));
  for (const options of [{ size: 0 }, { dtype: 'string' }, { dtype: 'uint8', range: [-1, 1] }]) {
    assert.throws(() => Tensor.fromImage(pixel, options), refusal('invalid-argument'));
  }
  assert.throws(() => Tensor.fromImage({ ...pixel, width: 2 }), refusal('invalid-argument', 'RGBA'));
});
