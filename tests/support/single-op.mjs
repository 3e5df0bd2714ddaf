// Runs one op on given tensors, through the public API.
import { Signature, Tensor } from 'sigrun';
import { loadGraph, node } from './tfjs.mjs';

const ARRAY_TYPES = { float32: Float32Array, int32: Int32Array, int64: BigInt64Array, uint8: Uint8Array };

/** A tensor whose elements are `valueAt(index)`. */
export function generated(shape, valueAt = Math.sin, dtype = 'float32') {
  const length = shape.reduce((product, size) => product * size, 1);
  const elements = new ARRAY_TYPES[dtype](length);
  for (let index = 0; index < length; index++) elements[index] = valueAt(index);
  return Tensor.of(elements, shape, dtype);
}

export const zeros = (...shape) => generated(shape, () => 0);
export const int32 = (values) => Tensor.of(values, undefined, 'int32');
export const int64 = (values) => Tensor.of(values, undefined, 'int64');

/** Gives a model of the op, and a function that calls it with the options of a call and returns its first output. */
export async function loadOp(op, inputs, attrs = {}, options = {}) {
  const names = inputs.map((_, index) => `input${index}`);
  const nodes = [...names.map((name) => node(name, 'Placeholder')), node('op', op, names, attrs)];
  const model = await loadGraph(nodes, [], { threads: 1, ...options });
  const signature = names.reduce((builder, name) => builder.input(name, name), Signature.builder()).output('y', 'op');
  const feeds = Object.fromEntries(names.map((name, index) => [name, inputs[index]]));
  let fn;
  return { model, run: (callOptions) => (fn ??= model.function(signature.build())).call(feeds, callOptions).y };
}

export async function runOp(...description) {
  const { model, run } = await loadOp(...description);
  try {
    return run();
  } finally {
    model.close();
  }
}
