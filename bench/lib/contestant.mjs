// The part of the race that runs beside one runtime and one model, in a page or a process of their own.
import { sample, timeBatch } from './timing.mjs';

/**
 * @typedef {import('./case.mjs').NamedTensor} NamedTensor
 * @typedef {import('./case.mjs').Outputs} Outputs
 * @typedef {(inputs: NamedTensor[]) => Outputs | Promise<Outputs>} Run From JavaScript arrays to JavaScript arrays.
 * @typedef {(model: string, threads: number) => Promise<Run>} Load What each module of bench/runtimes exports.
 */

/** @type {NamedTensor[][]} */
let calls;
/** @type {Run} */
let run;

/** @param {{inputs: NamedTensor[][]}} request The inputs of each call. */
export function receive({ inputs }) {
  calls = inputs;
}

/**
 * @param {{runtime: string, model: string, threads: number}} request
 * @returns {Promise<number>} The milliseconds from importing the runtime to its first result.
 */
export async function start({ runtime, model, threads }) {
  const begin = performance.now();
  /** @type {{load: Load}} */
  const { load } = await import(runtime);
  run = await load(model, threads);
  await answer({ call: 0 });
  return performance.now() - begin;
}

/** @param {{call: number}} request */
export function answer({ call }) {
  return run(/** @type {NamedTensor[]} */ (calls[call]));
}

/**
 * A model with many calls gets its share of them in each round, so that no input shape comes twice.
 * @param {{round: number, rounds: number, budgetMs: number}} request
 * @returns {Promise<number[]>} Samples of the milliseconds of a call.
 */
export async function time({ round, rounds, budgetMs }) {
  if (calls.length === 1) return sample(() => answer({ call: 0 }), budgetMs);
  const share = Math.floor(calls.length / rounds);
  return [await timeBatch((index) => answer({ call: round * share + index }), share)];
}
