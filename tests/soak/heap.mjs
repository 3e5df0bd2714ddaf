// Measures the memory of this process. Import it before the first model is loaded.
import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext, runInThisContext } from 'node:vm';
import { SPY_ON_HEAP } from '../support/process.mjs';

runInThisContext(SPY_ON_HEAP);
setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');

/** WebAssembly's heap never shrinks, so this is its peak. */
export const wasmHeapBytes = () => globalThis.heap.buffer.byteLength;

export async function jsHeapBytes() {
  for (let round = 0; round < 3; round++) await sleep(collectGarbage());
  return process.memoryUsage().heapUsed;
}

export const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;
