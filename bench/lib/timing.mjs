// Timing of calls, in pages and in Node.

/** A page's clock ticks every 0.1 ms, so quick calls are timed in batches at least this long. */
const BATCH_MS = 5;

/** @param {number[]} values */
export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = sorted.slice((sorted.length - 1) >> 1, (sorted.length >> 1) + 1);
  return middle.reduce((sum, value) => sum + value, 0) / middle.length;
}

/**
 * @param {(index: number) => unknown} call Awaited only if it returns a promise, since awaiting takes time too.
 * @param {number} count
 * @returns {Promise<number>} The mean milliseconds of a call.
 */
export async function timeBatch(call, count) {
  const start = performance.now();
  for (let index = 0; index < count; index++) {
    const result = call(index);
    if (result instanceof Promise) await result;
  }
  return (performance.now() - start) / count;
}

/**
 * Repeats a call for about `budgetMs`.
 * @param {() => unknown} call
 * @param {number} budgetMs
 * @returns {Promise<number[]>} At least one sample of the milliseconds that it takes.
 */
export async function sample(call, budgetMs) {
  const end = performance.now() + budgetMs;
  const samples = [];
  let count = 1;
  while (samples.length === 0 || performance.now() < end) {
    const milliseconds = await timeBatch(call, count);
    if (milliseconds * count >= BATCH_MS) samples.push(milliseconds);
    else count *= 2;
  }
  return samples;
}

/**
 * The median milliseconds of a call, after as long a warm-up for the engine to optimise it.
 * @param {() => unknown} call
 * @param {number} budgetMs
 */
export async function steadyMedian(call, budgetMs) {
  await sample(call, budgetMs);
  return median(await sample(call, budgetMs));
}
