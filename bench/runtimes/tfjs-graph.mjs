// What TF.js's backends share.
import { loadGraphModel } from '@tensorflow/tfjs-converter';
import { dispose, enableProdMode, setBackend, tensor } from '@tensorflow/tfjs-core';

/** @typedef {import('@tensorflow/tfjs-core').Tensor} Tensor */

/**
 * @param {string} backend
 * @param {string} source
 * @returns {Promise<import('../lib/contestant.mjs').Run>}
 */
export async function loadOnBackend(backend, source) {
  enableProdMode();
  if (!(await setBackend(backend))) throw new Error(`The ${backend} backend did not start.`);
  const model = await loadGraphModel(source);
  const names = Object.keys(/** @type {{outputs: object}} */ (model.modelSignature).outputs);

  /**
   * @param {Tensor} input
   * @param {Tensor | Tensor[]} results
   */
  function finish(input, results) {
    /** @type {import('../lib/case.mjs').Outputs} */
    const outputs = {};
    [results].flat().forEach((result, index) => (outputs[names[index]] = result.dataSync()));
    dispose([input, results]);
    return outputs;
  }

  // Only graphs with loops, whose bodies are functions, need the slower executeAsync.
  const hasLoops = model['artifacts'].modelTopology.library?.function?.length > 0;
  return ([{ dtype, data, shape }]) => {
    const input = tensor(/** @type {Float32Array} */ (data), shape, /** @type {'float32' | 'int32'} */ (dtype));
    if (hasLoops) return model.executeAsync(input).then((results) => finish(input, results));
    return finish(input, model.execute(input));
  };
}
