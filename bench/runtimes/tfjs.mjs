import { setThreadsCount, setWasmPaths } from '@tensorflow/tfjs-backend-wasm';
import { loadOnBackend } from './tfjs-graph.mjs';

/** @type {import('../lib/contestant.mjs').Load} */
export function load(source, threads) {
  setWasmPaths('/bench/node_modules/@tensorflow/tfjs-backend-wasm/dist/');
  setThreadsCount(threads);
  return loadOnBackend('wasm', source);
}
