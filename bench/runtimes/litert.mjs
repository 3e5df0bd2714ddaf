import { loadAndCompile, loadLiteRt, Tensor } from '@litertjs/core';

/** @type {import('../lib/contestant.mjs').Load} */
export async function load(source, threads) {
  await loadLiteRt('/bench/node_modules/@litertjs/core/wasm/', { threads: threads > 1 });
  const model = await loadAndCompile(source, { accelerator: 'wasm', cpuOptions: { numThreads: threads } });
  const names = model.getOutputDetails().map(({ name }) => name);
  return async ([{ data, shape }]) => {
    const input = new Tensor(/** @type {import('@litertjs/core').TypedArray} */ (data), shape);
    const results = await model.run([input]);
    input.delete();
    /** @type {import('../lib/case.mjs').Outputs} */
    const outputs = {};
    results.forEach((result, index) => {
      outputs[names[index]] = result.toTypedArray();
      result.delete();
    });
    return outputs;
  };
}
