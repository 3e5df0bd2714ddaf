// The examples that run in a browser, as `npm run demo` serves them.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { chromium } from 'playwright-core';
import { chromiumPath } from '../../scripts/lib/chromium.mjs';
import { assertClose, expected, modelPath, projectRoot } from '../support/fixtures.mjs';
import { startServerScript } from '../support/server.mjs';

const SELFIE_MODEL = join(projectRoot, 'node_modules/@mediapipe/selfie_segmentation/selfie_segmentation.tflite');

const server = await startServerScript([join(projectRoot, 'scripts', 'demo.mjs'), '--port=0']);
after(server.stop);
const args = ['--use-fake-device-for-media-stream', '--use-fake-ui-for-media-stream'];
const browser = await chromium.launch({ executablePath: chromiumPath(), args });
after(() => browser.close());

async function openPage(context, path, options) {
  const page = await browser.newPage(options);
  context.after(() => page.close());
  await page.goto(server.url + path);
  return page;
}

const shows = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor();

async function openPlayground(context, options) {
  const page = await openPage(context, '/', options);
  await shows(page, '#steps li', 'ms');
  return page;
}

test('the playground names the language as you type, by keyboard and on a phone', async (context) => {
  const page = await openPlayground(context, { viewport: { width: 360, height: 740 }, isMobile: true });
  await shows(page, '#outputs li:first-child', 'Portuguese');
  const stops = [];
  while (stops.at(-1) !== 'text' && stops.length < 10) {
    await page.keyboard.press('Tab');
    stops.push(await page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.id));
  }
  assert.deepEqual(stops.slice(-4), ['files', 'folder', 'signature', 'text']);
  await page.keyboard.press('ControlOrMeta+a');
  await page.keyboard.type('Wie geht es dir heute?');
  await shows(page, '#outputs li:first-child', 'German');
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  // In one step, since the answer to the last key may yet replace the list.
  const bottom = await page.evaluate(() => document.querySelector('#outputs li').getBoundingClientRect().bottom);
  assert.ok(bottom <= 740, 'the answer is below the screen');
});

test('the playground runs the signatures of a dropped folder', async (context) => {
  const page = await openPlayground(context);
  const devTools = await page.context().newCDPSession(page);
  const data = { items: [], files: [modelPath('workbench')], dragOperationsMask: 1 };
  for (const type of ['dragEnter', 'dragOver', 'drop']) {
    await devTools.send('Input.dispatchDragEvent', { type, x: 100, y: 100, data });
  }
  await shows(page, 'h1', 'workbench');

  await page.selectOption('#signature', 'echo_int64');
  await page.fill('textarea', '9007199254740993 -2');
  await shows(page, '#outputs pre', '9007199254740993, -2');
  await page.fill('textarea', 'seven');
  await shows(page, '#error', '"seven" is not a number');
  await shows(page, '#outputs h3', 'echo int64[…]');

  await page.selectOption('#signature', 'look_up');
  await page.setInputFiles('#inputs [type=file]', {
    name: 'a.txt',
    mimeType: 'text/plain',
    buffer: Buffer.from('two'),
  });
  await shows(page, '#outputs pre', /^2$/);
  assert.equal(await page.textContent('#error'), '');
});

test("the playground charts a picked model's scores, with its attached labels", async (context) => {
  const page = await openPlayground(context);
  await page.setInputFiles('#folder', modelPath('mlp'));
  await shows(page, '#outputs li', '#3');
  await page.fill('textarea', expected.mlp.x.join());
  await shows(page, '#outputs h3', 'float32[2, 4]');
  assertClose((await page.textContent('#outputs pre')).split(', ').map(Number), expected.mlp.y, 0.005);

  await page.setInputFiles('#files', modelPath('mlp-int8.tflite'));
  await shows(page, '#outputs li', 'north');
});

test('the playground takes an image and shows one', async (context) => {
  const page = await openPlayground(context);
  const buffer = await page.screenshot();
  await page.setInputFiles('#files', SELFIE_MODEL);
  await shows(page, '#outputs canvas');
  const pixelsOf = (selector) => page.$eval(selector, (canvas) => canvas.toDataURL());
  const [input, output] = [await pixelsOf('#inputs canvas'), await page.$('#outputs canvas')];
  await page.setInputFiles('#inputs [type=file]', { name: 'page.png', mimeType: 'image/png', buffer });
  await output.waitForElementState('hidden');
  assert.notEqual(await pixelsOf('#inputs canvas'), input);
  assert.deepEqual(await page.$eval('#outputs canvas', ({ width, height }) => [width, height]), [256, 256]);
});

test("the playground shows a model's names as text, and explains a bad file", async (context) => {
  const page = await openPlayground(context);
  const pick = (name, text) =>
    page.setInputFiles('#files', { name, mimeType: 'application/octet-stream', buffer: Buffer.from(text, 'latin1') });
  await pick('<i>.pb', readFileSync(modelPath('half-plus-two.pb'), 'latin1').replaceAll('result', '<i>out'));
  await shows(page, '#outputs h3', '<i>out');
  await shows(page, '#steps li', 'ms');
  await pick('lacking.pb', readFileSync(modelPath('unknown-op.pb'), 'latin1').replace('Frobnicate', '<i>Unknown'));
  await shows(page, '#error', '<i>Unknown');
  assert.equal(await page.locator('i').count(), 0);
  await pick('page.tflite', '<!doctype html>');
  await shows(page, '#error', 'HTML');
});

test("background removal clears the fake camera's picture, which shows no person", async (context) => {
  const page = await openPage(context, '/examples/background-removal/');
  await page.$eval('canvas', (canvas) => canvas.getContext('2d').fillRect(0, 0, canvas.width, canvas.height));
  await page.click('button');
  for (let frame = 0; frame < 3; frame++) {
    await page.$eval('#status', (status) => (status.textContent = ''));
    await shows(page, '#status', 'ms a frame');
  }
  const opacity = await page.$eval('canvas', (canvas) => {
    const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
    return data.reduce((sum, value, index) => sum + (index % 4 === 3 ? value / 255 : 0), 0) / (data.length / 4);
  });
  assert.ok(opacity < 0.5, `the mean opacity is ${opacity}`);
  assert.equal(await page.textContent('[role=alert]'), '');
});
