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
import { projectRoot, scratchFolder } from '../support/fixtures.mjs';
import { CDN, serve, startServerScript } from '../support/server.mjs';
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
const filesIn = (folder, prefix) => readFolder(join(application, folder), prefix);
const distFiles = () => filesIn('node_modules/sigrun/dist', 'sigrun/');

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
function unbundledFiles(origin = '') {
  const files = filesIn('src', 'src/');
  const check = String(files['src/check.js']).replace("'sigrun'", `'${origin}/sigrun/browser.js'`);
  return { ...files, 'src/check.js': check, ...(origin ? {} : distFiles()) };
}

async function startTool(context, name, ...args) {
  // Next.js's development server asks the registry for its latest version, and so gets an empty one.
  const { url: registry } = await serve(context, {});
  const options = { cwd: application, env: { ...env, npm_config_registry: registry } };
  const { url, stop } = await startServerScript([binary(name), ...args], options);
  context.after(stop);
  return url;
}

test('the tarball needs no other package and no install script', () => {
  const { packages } = JSON.parse(readFileSync(join(application, 'package-lock.json'), 'utf8'));
  const { dependencies, hasInstallScript } = packages['node_modules/sigrun'];
  assert.deepEqual([dependencies, hasInstallScript], [undefined, undefined]);
});

test("the tarball's notices name every library that the modules link", () => {
  const notices = readFileSync(join(application, 'node_modules/sigrun/THIRD_PARTY_NOTICES.md'), 'utf8');
  const recipes = Object.values(readFolder(join(projectRoot, 'cmake', 'dependencies'))).join('\n');
  const unnamed = recipes.match(/(?<=GIT )\S+/g).filter((address) => !notices.includes(address));
  assert.deepEqual(unnamed, ['https://github.com/catchorg/Catch2'], 'only the test framework is not shipped');
});

test('publint and Are the Types Wrong find nothing', async () => {
  assert.match(await runTool('publint', '--strict', tarball), /All good/);
  await runTool('attw', '--profile', 'esm-only', '--no-definitely-typed', tarball);
});

test('Node 20 and a current Node', async () => {
  for (const node of new Set([process.execPath, currentNode()])) {
    assert.deepEqual(JSON.parse(await runIn(application, node, 'src/server.js')), resultsOn(2));
    assert.equal(
      await runIn(application, node, '--no-warnings', '--print', "typeof require('sigrun').loadModel"),
      'function\n',
    );
  }
});

test('the command', async () => {
  const request = '{"signature_name": "look_up", "instances": ["two"]}';
  assert.equal(await runTool('sigrun', 'run', 'public/workbench.zip', request), '{"predictions": [2]}\n');
});

test('a plain module script in Chromium', (context) => assertSiteRuns(context, unbundledFiles()));

test('a script from another origin, under the content security policy that docs/hosting.md gives', async (context) => {
  const { url: cdn } = await serve(context, distFiles(), { headers: CDN });
  const policy = `script-src 'self' 'wasm-unsafe-eval' ${cdn}; connect-src 'self' ${cdn}; worker-src 'self' blob: ${cdn}`;
  const headers = { ...ISOLATED, 'content-security-policy': policy };
  const { url } = await serve(context, siteWith(unbundledFiles(cdn)), { headers });
  assert.deepEqual(await resultsOfPage(context, url), pageResultsOn(2));
});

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
  const report = await runIn(application, process.execPath, '--input-type=module', '--eval', source);
  assert.match(report, /^(webpack compiled successfully)?$/);
  // webpack writes a classic script, which finds its folder by `document.currentScript`.
  const page = '<!doctype html><script defer src="/assets/index.js"></script>';
  await assertSiteRuns(context, { 'index.html': page, ...filesIn('out/webpack', 'assets/') });
});

test('esbuild, with wasmUrl', async (context) => {
  const options = ['--bundle', '--format=esm', '--outdir=out/esbuild', '--log-level=warning'];
  assert.equal(await runTool('esbuild', 'src/index.js', 'src/own-worker.js', ...options), '');
  const files = { ...filesIn('out/esbuild', 'src/'), ...distFiles() };
  await assertSiteRuns(context, files, '?wasmUrl=/sigrun/');
});

test('esbuild for Node, which asks for wasmUrl', async () => {
  for (const [format, outfile] of Object.entries({ esm: 'out/server.mjs', cjs: 'out/server.cjs' })) {
    await runTool(
      'esbuild',
      'src/server.js',
      '--bundle',
      '--platform=node',
      `--format=${format}`,
      `--outfile=${outfile}`,
    );
    const runBundle = async (...args) => JSON.parse(await runIn(application, process.execPath, outfile, ...args));
    assert.match(await runBundle(), /pass sigrun's dist folder as wasmUrl/);
    assert.deepEqual(await runBundle('node_modules/sigrun/dist'), resultsOn(2));
  }
});

/** In a client component and in a route. */
async function assertNextRuns(context, command) {
  const url = await startTool(context, 'next', command, '--hostname', '127.0.0.1', '--port', '0');
  assert.deepEqual(await resultsOfPage(context, url), pageResultsOn(1));
  assert.deepEqual(await (await fetch(`${url}/answer`)).json(), resultsOn(2));
}

test("Next.js's development server", (context) => assertNextRuns(context, 'dev'));

for (const bundler of ['turbopack', 'webpack']) {
  test(`Next.js's build with ${bundler}`, async (context) => {
    assert.doesNotMatch(await runTool('next', 'build', `--${bundler}`), /warning/i);
    await assertNextRuns(context, 'start');
  });
}
