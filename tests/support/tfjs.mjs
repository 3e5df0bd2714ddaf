// Writes TF.js graph models, whose JSON is the easiest way to make any TensorFlow graph.
import { loadModel } from 'sigrun';

export const type = (name) => ({ type: `DT_${name}` });
export const text = (value) => ({ s: btoa(value) });
export const integer = (value) => ({ i: String(value) });
export const integers = (...values) => ({ list: { i: values.map(String) } });
export const node = (name, op, input = [], attr = {}) => ({ name, op, input, attr });
export const placeholder = (name, dtype = 'FLOAT') => node(name, 'Placeholder', [], { dtype: type(dtype) });
export const constant = (name, dtype = 'FLOAT') => node(name, 'Const', [], { dtype: type(dtype) });
const bytesOf = (array) => Buffer.from(array.buffer);
const lengthAndText = (value) => Buffer.concat([bytesOf(Uint32Array.of(Buffer.byteLength(value))), Buffer.from(value)]);

/** A weight's entry in the manifest, and its bytes. */
export function weight(name, dtype, values, quantization) {
  const bytes = dtype === 'string' ? Buffer.concat(values.map(lengthAndText)) : bytesOf(values);
  return { entry: { name, dtype, shape: [values.length], quantization }, bytes };
}

/** The files of a model, by default with shards so small that weights span several. */
export function filesOf(json, weights = [], shardBytes = 7) {
  const data = Buffer.concat(weights.map(({ bytes }) => bytes));
  const shards = {};
  for (let start = 0; start < data.length; start += shardBytes) {
    shards[`shard${start / shardBytes}.bin`] = data.subarray(start, start + shardBytes);
  }
  const weightsManifest = [{ paths: Object.keys(shards), weights: weights.map(({ entry }) => entry) }];
  return { 'model.json': Buffer.from(JSON.stringify({ weightsManifest, ...json })), ...shards };
}

export const loadGraph = (nodes, functions = [], options = {}) =>
  loadModel(filesOf({ modelTopology: { node: nodes, library: { function: functions } } }), options);

export function defineFunction(name, nodeDef, result) {
  return { signature: { name, inputArg: [{ name: 'x' }], outputArg: [{ name: 'y' }] }, nodeDef, ret: { y: result } };
}

export const call = (name, input, callee) =>
  node(name, 'PartitionedCall', [input], { f: { func: { name: callee } }, Tout: { list: { type: ['DT_FLOAT'] } } });
