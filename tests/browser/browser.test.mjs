// The package in real Chromium, imported by a plain module script with no bundler.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { chromium } from 'playwright-core';
import { chromiumPath } from '../../scripts/lib/chromium.mjs';
import { ISOLATED } from '../../scripts/lib/server.mjs';
import { zipOf } from '../support/archives.mjs';
import { assertClose, expected, filesOf, modelPath, projectRoot } from '../support/fixtures.mjs';
import { CDN, serve } from '../support/server.mjs';

const STRICT = { 'content-security-policy': "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'" };

const dist = join(projectRoot, 'dist');
const distNames = readdirSync(dist).filter((name) => /\.(js|wasm)$/.test(name));
const distFiles = (folder) =>
  Object.fromEntries(distNames.map((name) => [`${folder}/${name}`, readFileSync(join(dist, name))]));
const modelFiles = { ...filesOf('mlp', 'mlp/'), ...filesOf('workbench', 'workbench/') };

const browser = await chromium.launch({ executablePath: chromiumPath() });
after(() => browser.close());

/** Resolves `threadStarted` in the page when a worker tells Emscripten that it has instantiated the module. */
function spyOnThreads() {
  globalThis.threadStarted = new Promise((resolve) => {
    globalThis.Worker = class extends Worker {
      constructor(...args) {
        super(...args);
        this.addEventListener('message', ({ data }) => data.cmd === 'loaded' && resolve());
      }
    };
  });
}

/** Opens a page whose script imports the package as `globalThis.sigrun`. `faults` gets its warnings and uncaught errors. */
async function openPage(context, { headers, intercept, library = '.', files: extraFiles } = {}) {
  const files = {
    'index.html': '<!doctype html><script type="module" src="main.js"></script>',
    'main.js': `import * as sigrun from '${library}/dist/browser.js'; globalThis.sigrun = sigrun;`,
    ...distFiles('dist'),
    ...modelFiles,
    ...extraFiles,
  };
  const server = await serve(context, files, { headers, intercept });
  const page = await browser.newPage();
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => /sigrun|Content.Security/.test(message.text()) && faults.push(message.text()));
  context.after(() => page.close());
  await page.addInitScript(spyOnThreads);
  await page.goto(`${server.url}/index.html`);
  return { ...server, page, files, faults };
}

/** Loads the `mlp` fixture in the page, checks its results, and gives the number of its threads. */
async function runMlp(page, options = {}, source = 'mlp') {
  const run = async ([source, options, x]) => {
    const model = await sigrun.loadModel(source, options);
    const { y } = await model.call({ x: Float32Array.from(x) });
    return { y: [...y.data], threads: model.threads };
  };
  const { y, threads } = await page.evaluate(run, [source, options, expected.mlp.x]);
  assertClose(y, expected.mlp.y);
  return threads;
}

const awaitThread = (page) => page.evaluate(() => globalThis.threadStarted);

test('a SavedModel folder loads over HTTP, and only one module with it', async (context) => {
  const { page, log, faults } = await openPage(context);
  assert.equal(await runMlp(page, { threads: 4 }), 1);
  const library = log.map(({ url }) => url).filter((url) => url.startsWith('/dist/'));
  assert.deepEqual(
    [library.sort(), faults],
    [['/dist/browser.js', '/dist/glue-single.js', '/dist/sigrun-relaxed.wasm'], []],
  );
});

test('the model and the module download side by side', async (context) => {
  // Neither is answered until the other has been asked for.
  const held = [];
  function intercept(request, response, contents) {
    if (!/\.(wasm|pb)$/.test(request.url)) return false;
    if (held.push(() => response.end(contents)) === 2) held.forEach((answer) => answer());
    return true;
  }
  await runMlp((await openPage(context, { intercept })).page);
});

test('a cross-origin isolated page has threads, which change no bit', async (context) => {
  const { page, faults } = await openPage(context, { headers: ISOLATED });
  assert.equal(await runMlp(page, { threads: 2 }), 2);
  await awaitThread(page);
  const [alone, together] = await page.evaluate(() => {
    const matrix = sigrun.Tensor.of(
      Float32Array.from({ length: 200 * 200 }, (_, index) => Math.sin(index)),
      [200, 200],
    );
    const square = async (threads) =>
      (await sigrun.loadModel('workbench', { threads })).function('square').call(matrix).data.join();
    return Promise.all([square(1), square(2)]);
  });
  assert.ok(alone === together);
  assert.deepEqual(faults, []);
});

test('threads, workers and archives run under a strict content security policy', async (context) => {
  const files = { 'mlp.zip': await zipOf(filesOf('mlp')) };
  const { page, faults } = await openPage(context, { headers: { ...ISOLATED, ...STRICT }, files });
  assert.equal(await runMlp(page, { threads: 2 }, 'mlp.zip'), 2);
  assert.equal(await runMlp(page, { threads: 2, worker: true }), 2);
  assert.deepEqual(faults, []);
});

test('threads and workers run when the script comes from another origin', async (context) => {
  const cdn = await serve(context, distFiles('dist'), { headers: CDN });
  const { page, faults } = await openPage(context, { headers: ISOLATED, library: cdn.url });
  assert.equal(await runMlp(page, { threads: 2 }), 2);
  await awaitThread(page);
  assert.equal(await runMlp(page, { threads: 2, worker: true }), 2);
  assert.deepEqual(faults, []);
});

test("it runs in the user's own worker", async (context) => {
  const own = `import { loadModel } from './dist/browser.js';
    loadModel('workbench').then((model) => model.function('look_up').call(['one']).data.join()).then(postMessage, postMessage);`;
  const { page } = await openPage(context, { files: { 'own.js': own } });
  const ask = () =>
    new Promise((resolve) => (new Worker('own.js', { type: 'module' }).onmessage = ({ data }) => resolve(data)));
  assert.equal(await page.evaluate(ask), '1');
});

test('wasmUrl moves the files, and a wrong one is explained', async (context) => {
  const { page, log, files } = await openPage(context);
  await assert.rejects(runMlp(page, { wasmUrl: 'moved' }), /moved\/sigrun-relaxed\.wasm .* 404.* wasmUrl/);
  await assert.rejects(runMlp(page, { wasmUrl: 'moved', worker: true }), /moved\//);
  Object.assign(files, distFiles('moved'));
  await runMlp(page, { wasmUrl: 'moved', worker: true });
  assert.deepEqual(
    log.filter(({ url }) => /^\/dist\/(worker|sigrun)/.test(url)),
    [],
  );
});

for (const [kind, headers] of [
  ['a plain', {}],
  ['an isolated', ISOLATED],
]) {
  test(`${kind} page keeps drawing during a call in a worker, and can cancel it`, async (context) => {
    const { page } = await openPage(context, { headers });
    const outcomes = await page.evaluate(async () => {
      const count = (await sigrun.loadModel('workbench', { worker: true })).function('count');
      await count.ready;
      const controller = new AbortController();
      const endless = count.call(-1, { signal: controller.signal }).catch((error) => error.name);
      for (let frame = 0; frame < 10; frame++) await new Promise(requestAnimationFrame);
      controller.abort();
      const next = await count.call(200_000, { signal: new AbortController().signal });
      return [await endless, next.toArray()];
    });
    assert.deepEqual(outcomes, ['AbortError', 200_000n]);
  });
}

test('the cache is revalidated, follows changes and works offline', async (context) => {
  const { page, log, files, stop } = await openPage(context);
  Object.assign(files, filesOf('workbench', 'latest/'));
  await page.evaluate(() => sigrun.loadModel('latest', { cache: true }).then((model) => model.close()));
  Object.assign(files, filesOf('mlp', 'latest/'));
  await runMlp(page, { cache: true }, 'latest');
  log.length = 0;
  await runMlp(page, { cache: true }, 'latest');
  assert.deepEqual(
    log.map(({ status }) => status),
    [304, 304, 304],
  );
  stop();
  await runMlp(page, { cache: true }, 'latest');
  await assert.rejects(runMlp(page, { cache: 'another' }, 'latest'), /could not fetch/);
});

test('a picked folder loads', async (context) => {
  const { page } = await openPage(context, {
    files: { 'index.html': '<script type="module" src="main.js"></script><input type="file" webkitdirectory>' },
  });
  await page.setInputFiles('input', modelPath('workbench'));
  const lookUp = async ({ files }) => (await sigrun.loadModel(files)).function('look_up').call(['two']).toArray();
  assert.deepEqual(await page.$eval('input', lookUp), [2n]);
});

test('Tensor.fromImage reads canvases, images, bitmaps, video frames and ImageData', async (context) => {
  const { page } = await openPage(context);
  const results = await page.evaluate(async () => {
    const canvas = Object.assign(document.createElement('canvas'), { width: 16, height: 8 });
    const pen = canvas.getContext('2d');
    Object.assign(pen, { fillStyle: '#f00' }).fillRect(0, 0, 8, 8);
    Object.assign(pen, { fillStyle: '#03f' }).fillRect(8, 0, 8, 8);
    const image = Object.assign(new Image(100, 100), { src: canvas.toDataURL() });
    await image.decode();
    const sources = [
      canvas,
      image,
      await createImageBitmap(canvas),
      new VideoFrame(canvas, { timestamp: 0 }),
      pen.getImageData(0, 0, 16, 8),
    ];
    return sources.map((source) => [
      sigrun.Tensor.fromImage(source).shape,
      [...sigrun.Tensor.fromImage(source, { size: [1, 2], dtype: 'uint8' }).data],
    ]);
  });
  assert.deepEqual(
    results,
    Array(5).fill([
      [1, 8, 16, 3],
      [255, 0, 0, 0, 51, 255],
    ]),
  );
});
