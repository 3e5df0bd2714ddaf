import { env, InferenceSession, Tensor } from 'onnxruntime-web';

/** @type {import('../lib/contestant.mjs').Load} */
export async function load(source, threads) {
  env.wasm.numThreads = threads;
  const session = await InferenceSession.create(source, {
    executionProviders: ['wasm'],
    graphOptimizationLevel: 'all',
  });
  const [inputName] = session.inputNames;
  return async ([{ dtype, data, shape }]) => {
    const results = await session.run({ [inputName]: new Tensor(dtype, data, shape) });
    /** @type {import('../lib/case.mjs').Outputs} */
    const outputs = {};
    for (const name of session.outputNames) outputs[name] = /** @type {Float32Array} */ (results[name].data);
    return outputs;
  };
}
