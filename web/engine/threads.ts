// The workers that Emscripten runs its threads in.
import { platform } from '#platform';
import type { ThreadWorker } from './bindings.js';

/** Nothing waits for a thread, so one that fails to start only leaves the work to the calling thread. */
function startWorker(script: string): ThreadWorker | undefined {
  try {
    const port = platform.startWorker(script);
    const worker: ThreadWorker = { postMessage: (message) => port.post(message) };
    port.listen((data) => worker.onmessage?.({ data }));
    port.onFailure((reason) => console.warn(`sigrun runs on one thread, because another did not start: ${reason}`));
    return worker;
  } catch {
    return undefined;
  }
}

/** By script. */
const reserves = new Map<string, { started: number; idle: (ThreadWorker | undefined)[] }>();

/**
 * Starts workers while the model downloads. A page cannot start one while it is busy, so those that were started only
 * at the end of the load would miss every call until the user's code next waited for something.
 */
export function reserveWorkers(script: string, count: number): void {
  const reserve = reserves.get(script) ?? { started: 0, idle: [] };
  reserves.set(script, reserve);
  for (; reserve.started < count; reserve.started++) reserve.idle.push(startWorker(script));
}

export function takeWorker(script: string): ThreadWorker | undefined {
  return reserves.get(script)?.idle.shift() ?? startWorker(script);
}
