import { loadModel, Tensor, TString } from '../../scripts/lib/sigrun.mjs';

/** @param {import('../lib/case.mjs').NamedTensor[]} inputs */
export function toTensors(inputs) {
  /** @type {Record<string, Tensor>} */
  const tensors = {};
  for (const { name, data, shape } of inputs) {
    tensors[name] = Array.isArray(data) ? TString.tensorOf(shape, data) : Tensor.of(data, shape);
  }
  return tensors;
}

/**
 * @param {import('../../scripts/lib/sigrun.mjs').ConcreteFunction} fn
 * @param {import('../lib/case.mjs').NamedTensor[]} inputs
 */
export function callWithArrays(fn, inputs) {
  /** @type {import('../lib/case.mjs').Outputs} */
  const outputs = {};
  for (const [name, tensor] of Object.entries(fn.call(toTensors(inputs)))) outputs[name] = tensor.data;
  return outputs;
}

/** @type {import('../lib/contestant.mjs').Load} */
export async function load(source, threads) {
  const fn = (await loadModel(source, { threads })).function();
  return (inputs) => callWithArrays(fn, inputs);
}
