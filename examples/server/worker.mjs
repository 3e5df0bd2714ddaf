// One of the workers of main.mjs.
import Piscina from 'piscina';
import { loadModel } from 'sigrun';

const TIMEOUT_MS = 10_000;

// The pool already has a worker on every core.
const model = await loadModel(Piscina.workerData, { threads: 1 });

/** @param {Record<string, import('sigrun').Input>} inputs */
export default function predict(inputs) {
  try {
    const outputs = Object.entries(model.call({ ...inputs }, { timeoutMs: TIMEOUT_MS }));
    return { status: 200, body: Object.fromEntries(outputs.map(([name, tensor]) => [name, tensor.toArray()])) };
  } catch (error) {
    const { code, message } = /** @type {import('sigrun').SigrunError} */ (error);
    return { status: code === 'invalid-argument' ? 400 : 500, body: { error: message } };
  }
}
