// Runs every recorded .tflite file through the public API, and compares the results with TFLite's.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadModel, Signature, SigrunError, Tensor, TString } from 'sigrun';
import { compareTensor } from '../conformance/compare.mjs';
import { families, readCases } from '../conformance/fixtures.mjs';

const FOLDER = new URL('fixtures/', import.meta.url);

const casesOf = (family) => readCases(family, FOLDER);
const fileCase = (subject) => casesOf('files').find((entry) => entry.subject === subject);

const toTensor = ({ dtype, shape, data }) =>
  dtype === 'string' ? TString.tensorOfBytes(shape, data) : Tensor.of(data, shape, dtype);
const toTensors = (stored) => Object.fromEntries(Object.entries(stored).map(([name, one]) => [name, toTensor(one)]));

async function withModel(file, use) {
  const model = await loadModel(file, { threads: 1 });
  try {
    return await use(model);
  } finally {
    model.close();
  }
}

const runCase = ({ graph, calls, check }) =>
  withModel(graph, (model) => {
    calls.forEach(({ key, inputs, outputs }, call) => {
      const results = model.function(key ?? undefined).call(toTensors(inputs));
      for (const [name, expected] of Object.entries(outputs)) {
        try {
          compareTensor(results[name], expected, check);
        } catch (cause) {
          throw new Error(`call ${call}, output ${name}: ${cause.message}`, { cause });
        }
      }
    });
  });

for (const family of families(FOLDER)) {
  test(`${family} give TFLite's results`, async () => {
    const cases = casesOf(family).filter(({ note }) => note !== 'refused');
    const failures = [];
    for (const entry of cases) {
      const { index, subject, note } = entry;
      await runCase(entry).catch((error) => failures.push(`case ${index} ${subject} ${note}: ${error.message}`));
    }
    assert.ok(cases.length > 0, 'there are no cases');
    assert.ok(failures.length === 0, `${failures.length} of ${cases.length} cases failed:\n${failures.join('\n')}`);
  });
}

for (const [subject, code, message] of [
  ['missing ops', 'unsupported-op', /(?=.*Conv2D)(?=.*SKIP_GRAM)(?=.*FULLY_CONNECTED with shuffled weights)/s],
  ['short buffer', 'invalid-model', /needs 32 bytes, but its buffer has 8/],
  ['undefined tensor', 'invalid-model', /no earlier operator gives it/],
  ['too few scales', 'invalid-model', /2 scales do not fit/],
  ['recursion', 'limit', /nested/],
]) {
  test(`refuses a file with ${subject}`, () => assert.rejects(runCase(fileCase(subject)), { code, message }));
}

test('refuses a file that is cut anywhere', async () => {
  for (const subject of ['dynamic batch', 'buffers past the FlatBuffer']) {
    const { graph } = fileCase(subject);
    for (let size = 8; size < graph.length - 16; size += 211) {
      await assert.rejects(loadModel(graph.subarray(0, size)), { code: 'invalid-model' }, `${subject}, ${size} bytes`);
    }
  }
});

test('a file with any byte changed runs or fails cleanly', async () => {
  const quantized = casesOf('layers').find(({ note }) => note === 'after PAD');
  const outcomes = new Set();
  for (let position = 8; position < quantized.graph.length; position++) {
    const graph = quantized.graph.slice();
    graph[position] ^= 1 << (position % 7);
    const call = (model) => model.call(toTensors(quantized.calls[0].inputs));
    await withModel(graph, call).then(
      () => outcomes.add('result'),
      (error) => {
        assert.ok(error instanceof SigrunError && !(error.cause instanceof WebAssembly.RuntimeError), error);
        outcomes.add(error.code);
      },
    );
  }
  assert.ok(outcomes.has('result') && outcomes.has('invalid-model'));
  await runCase(quantized);
});

test('describes dynamic dimensions and quantisation', async () => {
  await withModel(fileCase('dynamic batch').graph, (model) => {
    assert.deepEqual(model.function().signature.getInputs().get('image').shape, [-1, 4, 4, 2]);
  });
  await withModel(casesOf('layers').find(({ note }) => note === 'after PAD').graph, (model) => {
    const { scale, zeroPoint } = model.function().signature.getInputs().get('t0');
    assert.deepEqual([scale, zeroPoint], [Math.fround(0.01), -20]);
  });
});

test('a built signature feeds and fetches inner tensors', () => {
  const { graph, calls } = casesOf('layers').find(({ note }) => note === 'after PAD');
  const between = (input, output) => Signature.builder().key('part').input('x', input).output('y', output).build();
  return withModel(graph, (model) => {
    const image = toTensor(calls[0].inputs.t0);
    const padded = model.function(between('t0', 't2')).call(image);
    assert.deepEqual(padded.shape, [1, 9, 7, 5]);
    assert.deepEqual(model.function(between('t2', 't5')).call(padded).data, model.call(image).data);
    assert.throws(() => model.function(between('t0', 'absent')), { code: 'not-found' });
    assert.throws(() => model.function(between('t5', 't2')), { code: 'invalid-argument', message: /"t0"/ });
  });
});

test('gives the files that are appended to a model', async () => {
  const files = await withModel(fileCase('attached labels').graph, (model) => model.attachedFiles());
  const texts = Object.fromEntries([...files].map(([name, bytes]) => [name, new TextDecoder().decode(bytes)]));
  assert.deepEqual(texts, { 'labels.txt': 'cat\ndog\n', 'labels_fr.txt': 'chat\nchien\n' });
  assert.equal((await withModel(fileCase('dynamic batch').graph, (model) => model.attachedFiles())).size, 0);
});
