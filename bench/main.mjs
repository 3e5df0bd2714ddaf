// Races sigrun against the other WebAssembly runtimes. See README.md.
import { mkdirSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { stop } from '../scripts/lib/shell.mjs';
import { modelsRoot } from './lib/case.mjs';
import { toChart } from './lib/chart.mjs';
import { RUNTIMES, SUITES } from './lib/entrants.mjs';
import { chromiumHost, nodeHost, WIDE_FLAG } from './lib/hosts.mjs';
import { race } from './lib/race.mjs';
import { toMarkdown } from './lib/report.mjs';
import { startServer } from './lib/server.mjs';
import { peerVersions, prepareModels } from './lib/setup.mjs';

const MEASURES = ['steady', 'start'];
const FRESH_STARTS = 5;

const USAGE = `Usage: npm run bench -- [options]

  --suite NAME     ${Object.keys(SUITES).join(' or ')} (default: main)
  --models A,B     Only these models, of any suite
  --runtimes A,B   Only these of: ${RUNTIMES.map(({ id }) => id).join(', ')}
  --measure A,B    steady: time of a call; start: first result, peak memory and download (default: both)
  --threads N      For every runtime (default: 1)
  --wide           Add sigrun in a Chromium that runs 256-bit SIMD
  --node           Race in this Node, against onnxruntime-web, in place of Chromium
  --out PREFIX     Write PREFIX.json, PREFIX.md and PREFIX.svg (default: bench/models/results)`;

const { values: options } = parseArgs({
  options: {
    suite: { type: 'string', default: 'main' },
    models: { type: 'string' },
    runtimes: { type: 'string' },
    measure: { type: 'string' },
    threads: { type: 'string', default: '1' },
    wide: { type: 'boolean' },
    node: { type: 'boolean' },
    out: { type: 'string', default: join(modelsRoot, 'results') },
    help: { type: 'boolean' },
  },
});

/**
 * @param {string | undefined} list Separated by commas.
 * @param {string[]} known
 */
function choose(list, known) {
  return list
    ?.split(',')
    .map((name) => (known.includes(name) ? name : stop(`"${name}" is not one of: ${known.join(', ')}.`)));
}

if (options.help) {
  console.log(USAGE);
  process.exit();
}
const threads = Number(options.threads);
if (!Number.isInteger(threads) || threads < 1) stop('--threads takes a positive whole number.');
const measures = choose(options.measure, MEASURES) ?? MEASURES;
const models = choose(options.models, Object.values(SUITES).flat()) ?? SUITES[options.suite] ?? stop(USAGE);
const chosenIds = choose(
  options.runtimes,
  RUNTIMES.map(({ id }) => id),
);
const runtimes = RUNTIMES.filter(
  ({ id }) => (id === 'wide' && options.wide) || (chosenIds?.includes(id) ?? id !== 'wide'),
)
  .filter(({ inNode }) => inNode || !options.node)
  .filter(({ onlyModel }) => !onlyModel || models.includes(onlyModel));

prepareModels(models);
const server = options.node ? undefined : await startServer(runtimes, threads > 1);
const host = server ? await chromiumHost(server.origin, []) : nodeHost();
const wideHost =
  server && runtimes.some(({ id }) => id === 'wide') ? await chromiumHost(server.origin, [WIDE_FLAG]) : host;
const entrants = runtimes.map((runtime) => ({ ...runtime, host: runtime.id === 'wide' ? wideHost : host }));
const rules = {
  threads,
  server,
  steady: measures.includes('steady'),
  starts: measures.includes('start') ? FRESH_STARTS : 0,
};

/** @type {import('./lib/report.mjs').Report} */
const report = {
  setting: `${host.name}, ${threads} thread${threads > 1 ? 's' : ''}, ${cpus()[0]?.model} with ${cpus().length} logical cores`,
  runtimes: runtimes.map(({ id, label, peer }) => ({ id, label, version: peer && peerVersions[peer.package] })),
  models: {},
};
for (const model of models) {
  console.error(`Racing ${model}`);
  report.models[model] = await race(model, entrants, rules);
}
for (const opened of new Set([host, wideHost])) await opened.close();
server?.close();

const markdown = toMarkdown(report);
console.log(markdown);
mkdirSync(join(options.out, '..'), { recursive: true });
writeFileSync(`${options.out}.json`, JSON.stringify(report, null, 2) + '\n');
writeFileSync(`${options.out}.md`, markdown);
if (rules.steady) writeFileSync(`${options.out}.svg`, toChart(report));

if (Object.values(report.models).some(({ sigrun, wide }) => sigrun?.failure ?? wide?.failure)) process.exitCode = 1;
