// Reads the folders that bench/generate/record.py writes, and compares outputs with those recorded.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { projectRoot } from '../../scripts/lib/shell.mjs';

/**
 * @typedef {Float32Array | Int32Array | BigInt64Array | Uint8Array | string[]} Values
 * @typedef {{name: string, dtype: keyof typeof ARRAY_TYPES | 'string', shape: number[], data: Values}} NamedTensor
 * @typedef {Record<string, ArrayLike<unknown>>} Outputs
 * @typedef {{inputs: NamedTensor[], outputs: NamedTensor[]}} Call Only a case's first calls have outputs.
 *
 * @typedef {object} Case
 * @property {string} folder
 * @property {string} source What sigrun loads, within the folder.
 * @property {Record<string, {file?: string, missing?: string}>} formats What the peers load, or why they cannot.
 * @property {number} tolerance For `relativeError`.
 * @property {Call[]} calls
 * @property {string} [weights] Where they come from.
 * @property {number} [tensorflowMs]
 */

export const modelsRoot = join(projectRoot, 'bench', 'models');

const ARRAY_TYPES = { float32: Float32Array, int32: Int32Array, int64: BigInt64Array, uint8: Uint8Array };

/**
 * @param {string} name A folder within bench/models.
 * @returns {Case}
 */
export function readCase(name) {
  const folder = join(modelsRoot, name);
  const bytes = new Uint8Array(readFileSync(join(folder, 'case.bin'))).buffer;

  /** @param {Omit<NamedTensor, 'data'> & {offset: number, strings: string[]}} stored */
  function readTensor({ offset, strings, ...tensor }) {
    if (tensor.dtype === 'string') return { ...tensor, data: strings };
    const Type = ARRAY_TYPES[tensor.dtype];
    const byteLength = tensor.shape.reduce((product, size) => product * size, Type.BYTES_PER_ELEMENT);
    return { ...tensor, data: new Type(bytes.slice(offset, offset + byteLength)) };
  }

  const text = readFileSync(join(folder, 'case.json'), 'utf8');
  const stored = JSON.parse(text, (key, value) =>
    key === 'inputs' || key === 'outputs' ? value.map(readTensor) : value,
  );
  return { ...stored, folder };
}

/**
 * @param {ArrayLike<unknown>} actual
 * @param {ArrayLike<unknown>} expected
 * @returns {number} The largest difference over the largest expected magnitude; infinite if they cannot be compared.
 */
function tensorError(actual, expected) {
  if (actual.length !== expected.length) return Infinity;
  let difference = 0;
  let largest = 0;
  for (let i = 0; i < expected.length; i++) {
    if (typeof expected[i] === 'string') {
      if (actual[i] !== expected[i]) return Infinity;
    } else {
      difference = Math.max(difference, Math.abs(Number(actual[i]) - Number(expected[i])));
      largest = Math.max(largest, Math.abs(Number(expected[i])));
    }
  }
  if (Number.isNaN(difference)) return Infinity;
  return difference && difference / largest;
}

/**
 * The error of the worst output. Converters rename a sole output, so its name is not compared.
 * @param {Outputs} actual
 * @param {Outputs} expected
 */
export function relativeError(actual, expected) {
  const [first, ...others] = Object.values(actual);
  const sole = others.length === 0 && Object.keys(expected).length === 1 ? first : undefined;
  return Math.max(...Object.entries(expected).map(([name, data]) => tensorError(sole ?? actual[name] ?? [], data)));
}

/**
 * @param {Call} call
 * @returns {Outputs}
 */
export function expectedOutputs(call) {
  return Object.fromEntries(call.outputs.map(({ name, data }) => [name, data]));
}
