// Races the runtimes on one model.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { projectRoot } from '../../scripts/lib/shell.mjs';
import { expectedOutputs, readCase, relativeError } from './case.mjs';
import { watchPeakMemory } from './memory.mjs';
import { median } from './timing.mjs';

/**
 * @typedef {object} Result Of one runtime on one model.
 * @property {string} [failure] Why it has no figures.
 * @property {number} [error] Against TensorFlow, relative to the largest output.
 * @property {number} [differenceFromSigrun] On the same scale.
 * @property {number} [steadyMs]
 * @property {number} [firstResultMs]
 * @property {number} [peakBytes]
 * @property {number} [downloadBytes]
 *
 * @typedef {object} Rules
 * @property {number} threads
 * @property {boolean} steady Whether to time steady calls.
 * @property {number} starts How many fresh starts to time and weigh.
 * @property {Awaited<ReturnType<typeof import('./server.mjs').startServer>>} [server]
 *
 * @typedef {import('./entrants.mjs').Runtime & {host: import('./hosts.mjs').Host}} Entrant
 * @typedef {import('./hosts.mjs').Lane} Lane
 * @typedef {import('./case.mjs').Outputs} Outputs
 */

/** The first is the warm-up. suite.py deals the varying sequence lengths into as many runs. */
const ROUNDS = 8;
const WARM_UP_MS = 700;
const ROUND_MS = 150;
/** Lets the threads of the runtime that ran last stop spinning. */
const PAUSE_MS = 20;
/** Lets the browser finish starting the page's process, and ending the last one. */
const SETTLE_MS = 300;
/** A peer is put out of the race for a wrong answer, not for a less exact one. */
const PEER_TOLERANCE = 1e-3;

/** One runtime's part in a race. */
class Entry {
  /** @type {Result} */
  result = {};
  /** @type {Outputs[]} */
  answers = [];
  /** @type {number[]} */
  samples = [];
  /** @type {{ms: number, peak: number, download: number | undefined}[]} */
  starts = [];
  /** @type {Lane | undefined} */
  lane;

  /**
   * @param {Entrant} entrant
   * @param {import('./case.mjs').Case} model
   * @param {Rules} rules
   */
  constructor(entrant, model, rules) {
    this.entrant = entrant;
    this.model = model;
    this.rules = rules;
    const { file, missing } = entrant.peer ? (model.formats[entrant.peer.format] ?? {}) : { file: model.source };
    this.file = file ?? '';
    if (missing) this.result.failure = missing;
  }

  /**
   * Does the work unless this entry is out, and puts it out if the work fails.
   * @param {() => Promise<unknown>} work
   */
  async attempt(work) {
    if (this.result.failure) return;
    try {
      await work();
    } catch (error) {
      const [line = ''] = /** @type {Error} */ (error).message.replace(/^\w+\.evaluate: (Error: )?/, '').split('\n');
      this.result = { failure: line };
    }
  }

  async open() {
    this.lane = await this.entrant.host.open();
    await this.lane.ask('receive', { inputs: this.model.calls.map(({ inputs }) => inputs) });
    return this.lane;
  }

  async close() {
    await this.lane?.close();
    this.lane = undefined;
  }

  /** @param {Lane} lane */
  start(lane) {
    const { host, module } = this.entrant;
    return lane.ask('start', {
      runtime: host.address(join(projectRoot, 'bench', 'runtimes', module)),
      model: host.address(join(this.model.folder, this.file)),
      threads: this.rules.threads,
    });
  }

  /** Starts the runtime, checks its answers, and leaves its lane open. */
  async qualify() {
    const lane = await this.open();
    await this.start(lane);
    let error = 0;
    for (const [index, call] of this.model.calls.filter(({ outputs }) => outputs.length > 0).entries()) {
      const answer = await lane.ask('answer', { call: index });
      this.answers.push(answer);
      error = Math.max(error, relativeError(answer, expectedOutputs(call)));
    }
    const tolerance = Math.max(this.model.tolerance, this.entrant.peer ? PEER_TOLERANCE : 0);
    if (error > tolerance) throw new Error(`its outputs differ from TensorFlow's by ${error.toPrecision(2)}`);
    this.result.error = error;
  }

  /** @param {number} round */
  async runRound(round) {
    await sleep(PAUSE_MS);
    const samples = await this.lane?.ask('time', { round, rounds: ROUNDS, budgetMs: round ? ROUND_MS : WARM_UP_MS });
    if (round > 0) this.samples.push(...(samples ?? []));
  }

  /** Goes from an empty lane to a result. No other lane may be open. */
  async startAfresh() {
    const lane = await this.open();
    await sleep(SETTLE_MS);
    const peakGrowth = watchPeakMemory(await lane.processIds());
    this.rules.server?.forgetDownloads();
    const ms = await this.start(lane);
    // Some runtimes grow on their second call.
    await lane.ask('answer', { call: this.model.calls.length - 1 });
    this.starts.push({ ms, peak: peakGrowth(), download: this.rules.server?.downloadedBytes() });
  }

  /**
   * @param {Entry | undefined} sigrun
   * @returns {Result}
   */
  summarize(sigrun) {
    const result = { ...this.result };
    if (result.failure) return result;
    if (this.samples.length > 0) result.steadyMs = median(this.samples);
    if (this.starts.length > 0) {
      result.firstResultMs = median(this.starts.map(({ ms }) => ms));
      result.peakBytes = median(this.starts.map(({ peak }) => peak));
      result.downloadBytes = this.starts[0]?.download;
    }
    if (this.entrant.peer && sigrun && !sigrun.result.failure) {
      const differences = sigrun.answers.map((answer, call) => relativeError(this.answers[call] ?? {}, answer));
      result.differenceFromSigrun = Math.max(...differences);
    }
    return result;
  }
}

/**
 * Entrants take turns at everything, so that a change in the machine's speed falls on all alike.
 * @param {string} name
 * @param {Entrant[]} entrants
 * @param {Rules} rules
 * @returns {Promise<Record<string, Result>>} By runtime.
 */
export async function race(name, entrants, rules) {
  const model = readCase(name);
  const entries = entrants
    .filter(({ onlyModel = name }) => onlyModel === name)
    .map((entrant) => new Entry(entrant, model, rules));

  for (const entry of entries) await entry.attempt(() => entry.qualify());
  for (let round = 0; rules.steady && round < ROUNDS; round++) {
    for (const entry of entries) await entry.attempt(() => entry.runRound(round));
  }
  for (const entry of entries) await entry.close();

  for (let start = 0; start < rules.starts; start++) {
    for (const entry of entries) {
      await entry.attempt(() => entry.startAfresh());
      await entry.close();
    }
  }

  const sigrun = entries.find(({ entrant }) => entrant.id === 'sigrun');
  return Object.fromEntries(entries.map((entry) => [entry.entrant.id, entry.summarize(sigrun)]));
}
