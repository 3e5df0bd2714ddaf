// Runs a recorded case in sigrun, in this process.
import { join } from 'node:path';
import { loadModel } from '../../scripts/lib/sigrun.mjs';
import { callWithArrays } from '../runtimes/sigrun.mjs';
import { expectedOutputs, relativeError } from './case.mjs';

/**
 * Loads the model on one thread and checks its first call.
 * @template Extra
 * @param {import('./case.mjs').Case} recorded
 * @param {(repeat: () => unknown) => Extra | Promise<Extra>} [measure] What to do while the model is open.
 * @returns {Promise<{error: number, failure?: string, measured?: Extra}>}
 */
export async function checkCase({ folder, source, calls, tolerance }, measure) {
  const [call] = /** @type {[import('./case.mjs').Call]} */ (calls);
  let model;
  try {
    model = await loadModel(join(folder, source), { threads: 1 });
    const fn = model.function();
    const repeat = () => callWithArrays(fn, call.inputs);
    const error = relativeError(repeat(), expectedOutputs(call));
    if (error > tolerance) return { error, failure: 'differs from TensorFlow' };
    return { error, measured: await measure?.(repeat) };
  } catch (error) {
    return { error: Infinity, failure: /** @type {Error} */ (error).message.replaceAll('\n', ' ') };
  } finally {
    model?.close();
  }
}
