// Reads what generate.py wrote.
import { readFileSync, readdirSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';

const FOLDER = new URL('fixtures/', import.meta.url);

const ARRAY_TYPES = {
  float32: Float32Array,
  float64: Float64Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
  bool: Uint8Array,
};

export const families = (folder = FOLDER) => readdirSync(folder).map((file) => file.replace(/\.gz$/, ''));

/** The cases of a family. Each stored tensor gets `data`: a typed array, or one Uint8Array per string. */
export function readCases(family, folder = FOLDER) {
  const file = gunzipSync(readFileSync(new URL(`${family}.gz`, folder)));
  const blobStart = file.indexOf('\n') + 1;
  const bytesAt = ([offset, length]) => new Uint8Array(file.subarray(blobStart + offset, blobStart + offset + length));
  const elementsOf = ({ dtype, at, lengths }) => {
    const bytes = bytesAt(at);
    let end = 0;
    return lengths?.map((length) => bytes.subarray(end, (end += length))) ?? new ARRAY_TYPES[dtype](bytes.buffer);
  };
  return JSON.parse(file.toString('utf8', 0, blobStart), (key, value) => {
    if (key === 'graph') return bytesAt(value);
    return value?.dtype && value.at ? { ...value, data: elementsOf(value) } : value;
  }).map((entry, index) => ({ ...entry, index }));
}

/** The names of the ops that at least one case runs to a result. */
export function coveredOps() {
  return new Set(families().flatMap((family) => readCases(family).flatMap((entry) => (entry.raises ? [] : entry.ops))));
}
