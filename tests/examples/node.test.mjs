// The examples that run in Node, and the code of the README.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { projectRoot } from '../support/fixtures.mjs';
import { startServerScript } from '../support/server.mjs';

test('every js block of the README runs as a module', () => {
  const blocks = [...readFileSync(join(projectRoot, 'README.md'), 'utf8').matchAll(/^```js\n([^]*?)^```$/gm)];
  assert.ok(blocks.length > 0);
  for (const [, input] of blocks) execFileSync(process.execPath, ['--input-type=module'], { cwd: projectRoot, input });
});

test('the server answers requests side by side, and refuses wrong ones', async (context) => {
  const { url, stop } = await startServerScript([join(projectRoot, 'examples', 'server', 'main.mjs'), '--port=0']);
  context.after(stop);
  async function post(body) {
    const response = await fetch(url, { method: 'POST', body });
    return { status: response.status, ...(await response.json()) };
  }

  const samples = [
    ['Bengali', 'কেমন আছেন'],
    ['Finnish', 'Hyvää huomenta'],
  ];
  const requests = Array.from({ length: 4 * availableParallelism() }, async (_, index) => {
    const [language, text] = samples[index % samples.length];
    assert.deepEqual((await post(JSON.stringify({ text: [text] }))).label, [language]);
  });
  await Promise.all(requests);

  const wrongName = await post('{"txt": ["a"]}');
  assert.equal(wrongName.status, 400);
  assert.match(wrongName.error, /unknown input "txt"/);
  assert.equal((await post('{"text": ')).status, 400);
  assert.equal((await post(' '.repeat(10_000_001))).status, 413);
  assert.equal((await fetch(url)).status, 405);
});
