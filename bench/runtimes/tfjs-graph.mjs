// What TF.js's backends share.
import { loadGraphModel } from '@tensorflow/tfjs-converter';
import { dispose, enableProdMode, setBackend, tensor } from '@tensorflow/tfjs-core';

/**
 * @param {string} backend
 * @param {string} source
 * @returns {Promise<import('../lib/contestant.mjs').Run>}
 */
export async function loadOnBackend(backend, source) {
  enableProdMode();
  if (!(await setBackend(backend))) throw new Error(`The ${backend} backend did not start.`);
  const model = await loadGraphModel(source);
  const names = Object.keys(model.modelSignature.outputs);

  function finish(input, results) {
    const outputs = {};
    [results].flat().forEach((result, index) => (outputs[names[index]] = result.dataSync()));
    dispose([input, results]);
    return outputs;
  }

  // Only graphs with loops, whose bodies are functions, need the slower executeAsync.
  const hasLoops = model.artifacts.modelTopology.library?.function?.length > 0;
  return ([{ dtype, data, shape }]) => {
    const input = tensor(data, shape, dtype);
    if (hasLoops) return model.executeAsync(input).then((results) => finish(input, results));
    return finish(input, model.execute(input));
  };
}
