// The default model, against the answers that its train.py recorded from TensorFlow.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { loadModel } from 'sigrun';
import { assertClose, projectRoot } from '../support/fixtures.mjs';

const folder = join(projectRoot, 'examples', 'language-id');
const start = (...args) => execFileSync(process.execPath, [join(folder, 'main.mjs'), ...args], { encoding: 'utf8' });

test("the language identifier gives TensorFlow's answers", async () => {
  const expected = JSON.parse(readFileSync(join(projectRoot, 'tests', 'fixtures', 'language-id.json'), 'utf8'));
  const model = await loadModel(join(folder, 'model'));
  const { label, scores } = model.call({ text: expected.text });
  assert.deepEqual(label.data, expected.label);
  assertClose(scores.data, expected.scores);
  assert.deepEqual(model.call({ text: [] }).labels.shape, [0, 5]);
  model.close();
});

test('npm start names the language of its argument', () => {
  assert.match(start('কেমন আছেন'), /^Bengali +\d+% {2}কেমন আছেন\n$/);
});

test('npm start without arguments shows the signature and samples', () => {
  assert.match(start(), /^Signature for "serving_default":.*"text": dtype=DT_STRING.*\nKorean /s);
});
