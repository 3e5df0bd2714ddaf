// From JavaScript values to the elements of numeric tensors.
import { describeValue, invalidArgument } from '../errors.js';
import { ARRAY_CLASSES, isFloating, type NumericArray, type NumericType } from './data-type.js';

/** real = scale × (stored − zeroPoint) */
export interface Quantization {
  readonly scale: number;
  readonly zeroPoint: number;
}

function inexact(value: unknown, dtype: NumericType): Error {
  const isUnsafe = dtype.endsWith('int64') && Number.isInteger(value) && !Number.isSafeInteger(value);
  return invalidArgument(`${describeValue(value)} is not an exact ${dtype} value${isUnsafe ? '; use a bigint' : ''}`);
}

/** Converts numbers, bigints and booleans. Floats round; any other loss is an error. */
export function toNumericArray(values: ArrayLike<unknown>, dtype: NumericType): NumericArray {
  const array = new ARRAY_CLASSES[dtype](values.length);
  const rounds = isFloating(dtype);
  const holdsBigInts = dtype === 'int64' || dtype === 'uint64';
  for (let index = 0; index < array.length; index++) {
    const value = values[index];
    if (typeof value !== 'number' && typeof value !== 'bigint' && typeof value !== 'boolean') {
      throw inexact(value, dtype);
    }
    if (holdsBigInts && typeof value === 'number' && !Number.isSafeInteger(value)) throw inexact(value, dtype);
    const converted = holdsBigInts ? BigInt(value) : Number(value);
    array[index] = converted;
    if (!rounds && (array[index] !== converted || (dtype === 'bool' && converted > 1))) throw inexact(value, dtype);
  }
  return array;
}

/** Rounds halves away from zero and saturates, as TFLite's QUANTIZE does. */
export function quantize(
  reals: ArrayLike<number>,
  dtype: NumericType,
  { scale, zeroPoint }: Quantization,
): NumericArray {
  const stored = new ARRAY_CLASSES[dtype](reals.length);
  const levels = 2 ** (8 * stored.BYTES_PER_ELEMENT);
  const low = dtype.startsWith('u') ? 0 : -levels / 2;
  const high = low + levels - 1;
  for (let index = 0; index < stored.length; index++) {
    const steps = Math.fround(reals[index] / scale) || 0;
    stored[index] = Math.min(high, Math.max(low, Math.trunc(steps + (steps < 0 ? -0.5 : 0.5)) + zeroPoint));
  }
  return stored;
}

export function dequantize(stored: NumericArray, { scale, zeroPoint }: Quantization): Float32Array {
  const reals = new Float32Array(stored.length);
  for (let index = 0; index < reals.length; index++) reals[index] = scale * (Number(stored[index]) - zeroPoint);
  return reals;
}
