// The `sigrun` command, as a child process.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertClose, expected, modelPath, projectRoot, scratchFolder } from '../support/fixtures.mjs';

const manifest = JSON.parse(readFileSync(join(projectRoot, 'package.json'), 'utf8'));
const LANGUAGES = join(projectRoot, 'examples', 'language-id', 'model');

/** Runs in the folder of the fixtures. */
function sigrun(args, input = '') {
  const script = join(projectRoot, manifest.bin.sigrun);
  return spawnSync(process.execPath, [script, ...args], { cwd: modelPath(), input, encoding: 'utf8' });
}

function outputOf(args, input) {
  const { status, stdout, stderr } = sigrun(args, input);
  assert.deepEqual([stderr, status], ['', 0]);
  return stdout.trimEnd();
}

function assertFails(args, wantedStatus, message) {
  const { status, stdout, stderr } = sigrun(args);
  assert.match(stderr, message);
  assert.deepEqual([status, stdout], [wantedStatus, '']);
}

const echo = (dtype, json) => outputOf(['run', 'workbench', '--signature', `echo_${dtype}`, `{"inputs": ${json}}`]);

test('help, the version and wrong command lines', () => {
  assert.match(outputOf(['--help']), /inspect[^]*run[^]*bench[^]*types/);
  assert.match(outputOf(['bench', '-h']), /^Usage: sigrun bench MODEL \[REQUEST\][^]*--shape/);
  assert.equal(outputOf(['--version']), manifest.version);
  assert.equal(sigrun([]).status, 2);
  assertFails(['constructor'], 2, /unknown command "constructor"/);
  assertFails(['inspect'], 2, /needs a model/);
  assertFails(['inspect', 'mlp', 'more'], 2, /unexpected argument "more"/);
  assertFails(['inspect', 'mlp', '--top', '3'], 2, /inspect has no option --top/);
  assertFails(['run', 'mlp', '--fast'], 2, /--fast/);
  assertFails(['run', 'mlp', '--threads', 'two'], 2, /--threads takes a positive whole number/);
});

test('with --json, an error is JSON with its code', () => {
  const { status, stdout } = sigrun(['inspect', 'absent', '--json']);
  const { error, code } = JSON.parse(stdout);
  assert.deepEqual([status, code], [1, 'not-found']);
  assert.match(error, /absent/);
});

test('inspect lists tags, signatures and ops', () => {
  assert.match(outputOf(['inspect', 'mlp']), /Tags +serve\n[^]*input +x +float32\[\?, 32\][^]*MatMul ×2/);
  const { tagSets, signatures } = JSON.parse(outputOf(['inspect', 'tagged', '--tags', 'serve,tuned', '--json']));
  assert.deepEqual(tagSets, [['serve'], ['serve', 'tuned']]);
  const [{ key, methodName, outputs, missingOps }] = signatures;
  assert.deepEqual([key, methodName, outputs.version.dtype, missingOps], ['version', 'custom', 'int32', []]);
});

test('inspect names the missing ops, and fails', () => {
  const { status, stdout } = sigrun(['inspect', 'unknown-op.pb']);
  assert.match(stdout, /Missing ops +Frobnicate\n[^]*input +x/);
  assert.equal(status, 1);
});

test('run takes rows and columns, from an argument, a file or a pipe', (context) => {
  const rows = [expected.mlp.x.slice(0, 32), expected.mlp.x.slice(32)];
  const file = join(scratchFolder(context), 'request.json');
  writeFileSync(file, JSON.stringify({ instances: rows.map((x) => ({ x })) }));
  const answers = [
    JSON.parse(outputOf(['run', 'mlp', JSON.stringify({ instances: rows })])).predictions,
    JSON.parse(outputOf(['run', 'mlp', file])).predictions,
    JSON.parse(outputOf(['run', 'mlp'], JSON.stringify({ inputs: { x: rows } }))).outputs,
  ];
  for (const answer of answers) assertClose(answer.flat(), expected.mlp.y);
});

test('run names the outputs where there are several', () => {
  const columns = '{"signature_name": "pick", "inputs": {"values": [1.5, 2.5], "index": 1}}';
  assert.deepEqual(JSON.parse(outputOf(['run', 'workbench', columns])), { outputs: { picked: 2.5, size: 2 } });
  const { predictions } = JSON.parse(outputOf(['run', LANGUAGES, '{"instances": ["কেমন আছেন", "Hyvää huomenta"]}']));
  assert.deepEqual(
    predictions.map(({ label, scores }) => `${label} ${scores.length}`),
    ['Bengali 5', 'Finnish 5'],
  );
});

test('run keeps every number exact', () => {
  const cases = {
    int64: '[9223372036854775807, -9223372036854775808, 9007199254740993, 0]',
    uint64: '18446744073709551615',
    float32: '[0.1, 16777216, 3.4028235e+38, -0.0, NaN, Infinity, -Infinity]',
    float64: '[0.12345678901234568, 1e+300, 10000000000000000]',
    bool: '[[true], [false]]',
  };
  for (const [dtype, json] of Object.entries(cases)) assert.equal(echo(dtype, json), `{"outputs": ${json}}`);
});

test('run passes bytes as base64, and leaves what is inside strings alone', () => {
  const strings = String.raw`["NaN \" 12345678901234567890 \\", {"b64": "/wA="}, `;
  assert.equal(echo('string', `${strings}{"b64": "w6k="}]`), `{"outputs": ${strings}"é"]}`);
  assert.equal(echo('string', '{"b64": "/w=="}'), '{"outputs": {"b64": "/w=="}}');
});

test('run explains a wrong request', () => {
  const cases = [
    ['echo_int64', '{"inputs": [1,', /could not read the request/],
    ['echo_int64', '{"inputs": 1, "instances": [1]}', /either "instances" or "inputs"/],
    ['echo_int64', '{"inputs": 9223372036854775808}', /input "value".* not an exact/],
    ['echo_string', '{"inputs": {"b64": "not base64"}}', /input "value" takes strings/],
    ['pick', '{"inputs": [1]}', /has 2 inputs, so give them by name/],
    ['pick', '{"instances": [{"values": 1}, {"index": 1}]}', /instance 1 does not name the same inputs/],
  ];
  for (const [key, request, message] of cases)
    assertFails(['run', 'workbench', '--signature', key, request], 1, message);
  assertFails(['run', 'tagged', '{"instances": [{}]}'], 1, /share no first dimension/);
  assertFails(['run', 'workbench', '--signature=count', '--timeout=20', '{"inputs": -1}'], 1, /time/);
});

test('bench times made-up inputs or a request, and profiles them', () => {
  const report = JSON.parse(outputOf(['bench', 'mlp', '--shape', 'x=3,32', '--time=5', '--threads=1', '--json']));
  assert.deepEqual([report.inputs, report.threads], [{ x: { dtype: 'float32', shape: [3, 32] } }, 1]);
  assert.ok(report.calls >= 1 && report.milliseconds.fastest <= report.milliseconds.median);
  assertClose([report.profile.steps.reduce((sum, { share }) => sum + share, 0)], [1]);

  const text = outputOf(['bench', LANGUAGES, '{"instances": ["a", "b"]}', '--time=5', '--top=2']);
  assert.match(text, /Input +text string\[2\][^]*Median[^]*Slowest 2 of \d+ steps.*\n.*%\n.*%$/);
  assertFails(['bench', 'workbench', '--signature=echo_int8'], 2, /unknown rank; give --shape value=/);
});

/** A frozen graph whose input, output and unknown op are named with escape, bell, CSI and line-break characters. */
function writeUnrulyModel(folder, fixture) {
  const bytes = readFileSync(modelPath(fixture), 'latin1')
    .replaceAll('result', '\x1b[2J\xc2\x9b')
    .replaceAll('Frobnicate', '\x1b]0;t\x07\r\n*/')
    .replaceAll('\x01x', '\x01\x07');
  writeFileSync(join(folder, fixture), bytes, 'latin1');
  return join(folder, fixture);
}

test("a model's control characters never reach the terminal", (context) => {
  const folder = scratchFolder(context);
  const [runs, fails] = ['half-plus-two.pb', 'unknown-op.pb'].map((name) => writeUnrulyModel(folder, name));
  const commands = [
    ['inspect', fails],
    ['inspect', fails, '--json'],
    ['run', fails, '{"inputs": [1]}'],
    ['bench', runs, '--time=1'],
    ['types', runs],
    ['run', 'workbench', '--signature=echo_string', String.raw`{"inputs": "\u001b\u009b\u007f\u202e"}`],
  ];
  for (const args of commands) {
    const { stdout, stderr } = sigrun(args);
    assert.match(stdout + stderr, /\\u001b|\uFFFD/);
    assert.doesNotMatch(stdout + stderr, /(?!\n)\p{Cc}|\u202e/u);
  }
});

test('with what types writes, TypeScript checks keys, inputs and outputs', (context) => {
  const folder = scratchFolder(context);
  const files = {
    'package.json': '{"type": "module"}',
    'workbench.ts': outputOf(['types', 'workbench']),
    'quantized.ts': outputOf(['types', 'mlp-int8.tflite', '--name', 'Quantized']),
    'unruly.ts': outputOf(['types', writeUnrulyModel(folder, 'half-plus-two.pb')]),
    'main.ts': `import { loadModel, Tensor } from 'sigrun';
      import type { Quantized } from './quantized.js';
      import type { Signatures } from './workbench.js';
      const model = await loadModel<Signatures>('workbench');
      const lookUp = model.function('look_up');
      const ids: BigInt64Array = lookUp.call({ words: ['one'] }).ids.data;
      const bytes: Uint8Array[] = model.function('echo_string').call({ value: 'a' }).echo.asBytes();
      const total: Int32Array = model.function('total').call().total.data;
      const quantized = await loadModel<Quantized>('mlp-int8.tflite', { worker: true });
      const y: Int8Array = (await quantized.call({ x: new Float32Array(32) })).y.data;
      // @ts-expect-error No such signature.
      model.function('lookup');
      // @ts-expect-error No such input.
      lookUp.call({ word: ['one'] });
      // @ts-expect-error Another dtype.
      lookUp.call({ words: Tensor.of([1]) });
      // @ts-expect-error No such output.
      lookUp.call({ words: ['one'] }).id;
      // @ts-expect-error A missing input.
      model.function('pick').call({ index: 0 });
      // @ts-expect-error It has no inputs.
      model.function('total').call({ amount: 1 });`,
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  mkdirSync(join(folder, 'node_modules'));
  symlinkSync(projectRoot, join(folder, 'node_modules', 'sigrun'));
  const tsc = join(projectRoot, 'node_modules', 'typescript', 'bin', 'tsc');
  const args = ['--strict', '--noEmit', '--module', 'nodenext', '--skipDefaultLibCheck', 'main.ts', 'unruly.ts'];
  const { status, stdout } = spawnSync(process.execPath, [tsc, ...args], { cwd: folder, encoding: 'utf8' });
  assert.deepEqual([stdout, status], ['', 0]);
});
