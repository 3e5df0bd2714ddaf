// A benchmark's results as Markdown.
import { LARGE_MODELS } from './entrants.mjs';
import { figure, ratio, scientific, table } from './format.mjs';

/**
 * @typedef {Record<string, import('./race.mjs').Result>} Results Of one model, by runtime.
 * @typedef {{id: string, label: string, version?: string}} Column Only peers have a version.
 * @typedef {{setting: string, runtimes: Column[], models: Record<string, Results>}} Report
 * @typedef {'steadyMs' | 'firstResultMs' | 'peakBytes' | 'downloadBytes'} Measure Lower is better in each.
 */

/** @type {{measure: Measure, title: string, unit: number}[]} */
const SECTIONS = [
  { measure: 'steadyMs', title: 'Steady time of a call, ms', unit: 1 },
  { measure: 'firstResultMs', title: 'From nothing loaded to the first result, ms', unit: 1 },
  { measure: 'peakBytes', title: 'Peak memory above that with nothing loaded, MB', unit: 1e6 },
  { measure: 'downloadBytes', title: 'JavaScript and wasm downloaded, gzipped KB', unit: 1e3 },
];

/**
 * @param {Report} report
 * @param {string} model
 * @param {Measure} measure
 * @returns {{label: string, value: number} | undefined}
 */
export function bestPeer({ runtimes, models }, model, measure) {
  return runtimes
    .filter(({ version }) => version)
    .map(({ id, label }) => ({ label, value: models[model]?.[id]?.[measure] ?? Infinity }))
    .filter(({ value }) => value < Infinity)
    .sort((a, b) => a.value - b.value)[0];
}

/**
 * @param {Report} report
 * @param {Measure} measure
 * @param {string} id One of sigrun's columns.
 * @returns {Map<string, number>} The best peer's figure over sigrun's, for the models that have both.
 */
export function advantages(report, measure, id) {
  const pairs = Object.entries(report.models).map(([model, results]) => {
    const advantage = Number(bestPeer(report, model, measure)?.value) / Number(results[id]?.[measure]);
    return /** @type {const} */ ([model, advantage]);
  });
  return new Map(pairs.filter(([, advantage]) => Number.isFinite(advantage)));
}

/**
 * @param {Map<string, number>} byModel
 * @param {string[]} models
 * @returns {string} Their geometric mean, which says so if it lacks some of them.
 */
function meanCell(byModel, models) {
  const logs = models.flatMap((model) => byModel.get(model) ?? []).map(Math.log);
  if (logs.length === 0) return '';
  const mean = ratio(Math.exp(logs.reduce((sum, value) => sum + value) / logs.length));
  return logs.length < models.length ? `${mean} (of ${logs.length})` : mean;
}

/**
 * @param {import('./race.mjs').Result | undefined} result
 * @param {Measure | 'error'} key
 * @param {(value: number) => string} format
 */
function cell(result, key, format) {
  const value = result?.[key];
  if (value !== undefined) return format(value);
  return result?.failure ? '–' : '';
}

/**
 * @param {Report} report
 * @param {(typeof SECTIONS)[number]} section
 */
function measureTable(report, { measure, unit }) {
  const { runtimes, models } = report;
  const ratios = runtimes
    .filter(({ version }) => !version)
    .map(({ id, label }) => ({ title: `Best peer ÷ ${label}`, byModel: advantages(report, measure, id) }));
  const rows = Object.entries(models).map(([model, results]) => [
    model,
    ...runtimes.map(({ id }) => cell(results[id], measure, (value) => figure(value / unit))),
    ...ratios.map(({ byModel }) => (byModel.has(model) ? ratio(Number(byModel.get(model))) : '')),
  ]);
  const all = Object.keys(models);
  const large = all.filter((model) => LARGE_MODELS.includes(model));
  for (const [title, group] of Object.entries({ 'Geometric mean': all, 'Geometric mean, large': large })) {
    const means = ratios.map(({ byModel }) => meanCell(byModel, group));
    if (means.some(Boolean)) rows.push([`**${title}**`, ...runtimes.map(() => ''), ...means]);
  }
  return table(['Model', ...runtimes.map(({ label }) => label), ...ratios.map(({ title }) => title)], rows);
}

/** @param {Report} report */
function errorTable({ runtimes, models }) {
  const rows = Object.entries(models).map(([model, results]) => {
    const differences = Object.values(results).flatMap((result) => result.differenceFromSigrun ?? []);
    const errors = runtimes.map(({ id }) => cell(results[id], 'error', scientific));
    return [model, ...errors, differences.length > 0 ? scientific(Math.max(...differences)) : ''];
  });
  return table(['Model', ...runtimes.map(({ label }) => label), 'sigrun against the peers'], rows);
}

/** @param {Report} report */
function failureList({ runtimes, models }) {
  return runtimes.flatMap(({ id, label }) => {
    /** @type {Map<string, string[]>} */
    const byReason = new Map();
    for (const [model, results] of Object.entries(models)) {
      const reason = results[id]?.failure;
      if (reason) byReason.set(reason, [...(byReason.get(reason) ?? []), model]);
    }
    return [...byReason].map(([reason, names]) => `- ${label} on ${names.join(', ')}: ${reason}`);
  });
}

/** @param {Report} report */
export function toMarkdown(report) {
  const results = Object.values(report.models).flatMap((byRuntime) => Object.values(byRuntime));
  const peers = report.runtimes.filter(({ version }) => version).map(({ label, version }) => ` ${label} ${version}.`);
  const failures = failureList(report);
  const blocks = [
    `${report.setting}.${peers.join('')}`,
    ...SECTIONS.filter(({ measure }) => results.some((result) => result[measure])).flatMap((section) => [
      `### ${section.title}`,
      measureTable(report, section),
    ]),
    "### Largest difference from TensorFlow's outputs, over the largest output",
    errorTable(report),
    ...(failures.length > 0 ? ['### What did not run', failures.join('\n')] : []),
  ];
  return blocks.join('\n\n') + '\n';
}
