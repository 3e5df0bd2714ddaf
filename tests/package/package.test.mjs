// The packed tarball in an application, under each tool with no configuration.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { after, test } from 'node:test';
import { chromium } from 'playwright-core';
import { chromiumPath } from '../../scripts/lib/chromium.mjs';
import { ISOLATED, readFolder } from '../../scripts/lib/server.mjs';
import { currentNode } from '../../scripts/lib/toolchain.mjs';
import { scratchFolder } from '../support/fixtures.mjs';
import { serve, startServerScript } from '../support/server.mjs';
import { withFirefox } from './firefox.mjs';
import { env, installApplication, runIn } from './install.mjs';

const STRICT = {
  ...ISOLATED,
  'content-security-policy': "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; img-src data:",
};
const PAGE_TIMEOUT_MS = 120_000;

const application = scratchFolder({ after });
const tarball = await installApplication(application);
const browser = await chromium.launch({ executablePath: chromiumPath() });
after(() => browser.close());

const binary = (name) => join(application, 'node_modules', '.bin', name);
const runTool = (name, ...args) => runIn(application, binary(name), ...args);
const runModule = (node, source) => runIn(application, node, '--input-type=module', '--eval', source);
const filesIn = (folder, prefix) => readFolder(join(application, folder), prefix);

/** What project/src/check.js gives. */
function resultsOn(threads) {
  const result = `2,1 on ${threads}`;
  return { folder: result, archive: result, worker: result };
}

const pageResultsOn = (threads) => ({ page: resultsOn(threads), ownWorker: resultsOn(threads) });

async function resultsOfPage(context, url) {
  const page = await browser.newPage();
  context.after(() => page.close());
  await page.goto(url, { timeout: PAGE_TIMEOUT_MS });
  return JSON.parse(await page.textContent('output', { timeout: PAGE_TIMEOUT_MS }));
}

/** The page, with its script at /src/index.js, and the models. */
const siteWith = (files) => ({
  'index.html': readFileSync(join(application, 'index.html')),
  ...filesIn('public'),
  ...files,
});

/** On an ordinary page, and with threads under a strict content security policy. */
async function assertSiteRuns(context, files, query = '') {
  for (const [headers, threads] of [
    [{}, 1],
    [STRICT, 2],
  ]) {
    const { url } = await serve(context, siteWith(files), { headers });
    assert.deepEqual(await resultsOfPage(context, `${url}/${query}`), pageResultsOn(threads));
  }
}

/** The sources as they are, but that they import the package by its URL. */
function unbundledFiles() {
  const files = { ...filesIn('src', 'src/'), ...filesIn('node_modules/sigrun/dist', 'sigrun/') };
  return { ...files, 'src/check.js': String(files['src/check.js']).replace("'sigrun'", "'/sigrun/browser.js'") };
}

async function startTool(context, name, ...args) {
  const { url, stop } = await startServerScript([binary(name), ...args], { cwd: application, env });
  context.after(stop);
  return url;
}

test('the tarball needs no other package and no install script', () => {
  const { packages } = JSON.parse(readFileSync(join(application, 'package-lock.json'), 'utf8'));
  const { dependencies, hasInstallScript } = packages['node_modules/sigrun'];
  assert.deepEqual([dependencies, hasInstallScript], [undefined, undefined]);
});

test('publint and Are the Types Wrong find nothing', async () => {
  assert.match(await runTool('publint', '--strict', tarball), /All good/);
  await runTool('attw', '--profile', 'esm-only', '--no-definitely-typed', tarball);
});

test('Node 20 and a current Node', async () => {
  const source = "import { check } from './src/check.js'; console.log(JSON.stringify(await check('public/')));";
  for (const node of new Set([process.execPath, currentNode()])) {
    assert.deepEqual(JSON.parse(await runModule(node, source)), resultsOn(2));
  }
});

test('the command', async () => {
  const request = '{"signature_name": "look_up", "instances": ["two"]}';
  assert.equal(await runTool('sigrun', 'run', 'public/workbench.zip', request), '{"predictions": [2]}\n');
});

test('a plain module script in Chromium', (context) => assertSiteRuns(context, unbundledFiles()));

for (const [kind, headers, threads] of [
  ['an ordinary page', {}, 1],
  ['threads and a strict content security policy', STRICT, 2],
]) {
  test(`Firefox, with ${kind}`, { timeout: PAGE_TIMEOUT_MS }, async (context) => {
    let report;
    const reported = new Promise((resolve) => (report = resolve));
    const intercept = (request) => request.url === '/report' && (report(json(request)), true);
    const { url } = await serve(context, siteWith(unbundledFiles()), { headers, intercept });
    assert.deepEqual(await withFirefox(context, `${url}/#report`, reported), pageResultsOn(threads));
  });
}

test("Vite's development server", async (context) => {
  const url = await startTool(context, 'vite', '--host', '127.0.0.1', '--port', '0');
  assert.deepEqual(await resultsOfPage(context, url), pageResultsOn(1));
});

test("Vite's build", async (context) => {
  assert.equal(await runTool('vite', 'build', '--outDir', 'out/vite', '--logLevel', 'warn'), '');
  await assertSiteRuns(context, filesIn('out/vite'));
});

test('webpack', async (context) => {
  const source = `import webpack from 'webpack';
    const output = { path: process.cwd() + '/out/webpack', filename: 'index.js' };
    webpack({ mode: 'production', output, performance: false }, (error, stats) => {
      process.stdout.write(String(error ?? stats.toString('errors-warnings')));
    });`;
  assert.match(await runModule(process.execPath, source), /^(webpack compiled successfully)?$/);
  await assertSiteRuns(context, filesIn('out/webpack', 'src/'));
});

test('esbuild, with wasmUrl', async (context) => {
  const options = ['--bundle', '--format=esm', '--outdir=out/esbuild', '--log-level=warning'];
  assert.equal(await runTool('esbuild', 'src/index.js', 'src/own-worker.js', ...options), '');
  const files = { ...filesIn('out/esbuild', 'src/'), ...filesIn('node_modules/sigrun/dist', 'sigrun/') };
  await assertSiteRuns(context, files, '?wasmUrl=/sigrun/');
});

test('Next.js, in a client component and in a route', async (context) => {
  assert.doesNotMatch(await runTool('next', 'build'), /warning/i);
  const url = await startTool(context, 'next', 'start', '--hostname', '127.0.0.1', '--port', '0');
  assert.deepEqual(await resultsOfPage(context, url), pageResultsOn(1));
  assert.deepEqual(await (await fetch(`${url}/answer`)).json(), resultsOn(2));
});
