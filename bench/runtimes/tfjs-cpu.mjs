import '@tensorflow/tfjs-backend-cpu';
import { loadOnBackend } from './tfjs-graph.mjs';

/** @type {import('../lib/contestant.mjs').Load} */
export function load(source) {
  return loadOnBackend('cpu', source);
}
