// TF.js graph models, and with them, since JSON is easy to write, the checks on any TensorFlow graph.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadModel, Signature } from 'sigrun';
import { refusal } from '../support/fixtures.mjs';
import {
  call,
  constant,
  defineFunction,
  filesOf,
  loadGraph,
  node,
  placeholder,
  text,
  type,
  weight,
} from '../support/tfjs.mjs';

test('weights are decoded to the dtypes of the graph', async () => {
  const cases = [
    ['FLOAT', 'float32', Float32Array.of(1.5, -2), undefined, [1.5, -2]],
    ['FLOAT', 'float32', Uint16Array.of(0x3e00, 0xfc00), { dtype: 'float16' }, [1.5, -Infinity]],
    ['FLOAT', 'float32', Uint8Array.of(0, 255), { dtype: 'uint8', min: -1, scale: 0.5 }, [-1, 126.5]],
    ['INT32', 'int32', Uint16Array.of(1, 1000), { dtype: 'uint16', min: -3, scale: 0.7 }, [-2, 697]],
    ['INT64', 'int32', Int32Array.of(-1, 7), undefined, [-1n, 7n]],
    ['DOUBLE', 'float32', Float32Array.of(0.1), undefined, [Math.fround(0.1)]],
    ['BOOL', 'bool', Uint8Array.of(0, 2), undefined, [false, true]],
    ['STRING', 'string', ['', 'ভালো'], undefined, ['', 'ভালো']],
  ];
  const nodes = cases.flatMap(([dtype], index) => [
    constant(`w${index}`, dtype),
    node(`y${index}`, 'Identity', [`w${index}`]),
  ]);
  const weights = cases.map(([, stored, values, quantization], index) =>
    weight(`w${index}`, stored, values, quantization),
  );
  const outputs = (await loadModel(filesOf({ modelTopology: { node: nodes } }, weights))).call({});
  cases.forEach(([, , , , values], index) => assert.deepEqual(outputs[`y${index}`].toArray(), values));
});

test('a long vocabulary and a large weight after it are read whole', async () => {
  const words = Array.from({ length: 9000 }, (_, index) => `word${index}`);
  const numbers = Float32Array.from({ length: 20_000 }, (_, index) => index);
  const nodes = [
    constant('a', 'STRING'),
    constant('b', 'FLOAT'),
    node('x', 'Identity', ['a']),
    node('y', 'Identity', ['b']),
  ];
  const weights = [weight('a', 'string', words), weight('b', 'float32', numbers)];
  const { x, y } = (await loadModel(filesOf({ modelTopology: { node: nodes } }, weights, 50_001))).call({});
  assert.deepEqual([x.data, y.data], [words, numbers]);
});

test('a signature may be in either place, or left out', async () => {
  const modelTopology = { node: [placeholder('x'), node('y', 'Neg', ['x'], { T: type('FLOAT') })] };
  const tensorShape = { dim: [{ size: '-1' }] };
  const signature = {
    inputs: { 'x:0': { name: 'x:0', dtype: 'DT_FLOAT', tensorShape } },
    outputs: { minus: { name: 'y' } },
  };
  for (const [json, output] of [
    [{ signature }, 'minus'],
    [{ userDefinedMetadata: { signature } }, 'minus'],
    [{}, 'y'],
  ]) {
    const model = await loadModel(filesOf({ modelTopology, ...json }));
    assert.deepEqual(model.call({ x: [1, 2] })[output].toArray(), [-1, -2]);
    assert.equal(model.function().signature.getOutputs().get(output).dtype, 'float32');
  }
});

test('the initialiser fills tables, which are found by name or by resourceId', async () => {
  const table = node('table', 'HashTableV2', [], {
    key_dtype: type('STRING'),
    value_dtype: type('INT64'),
    container: text(''),
  });
  const modelInitializer = {
    node: [
      table,
      constant('keys', 'STRING'),
      constant('ids', 'INT64'),
      node('fill', 'LookupTableImportV2', ['table', 'keys', 'ids']),
      node('out', 'Identity', ['table', '^fill']),
    ],
  };
  const weights = [weight('keys', 'string', ['a', 'b']), weight('ids', 'int32', Int32Array.of(5, 6))];
  const graphOn = (handle) => ({
    node: [
      handle,
      placeholder('word', 'STRING'),
      placeholder('other', 'INT64'),
      node('id', 'LookupTableFindV2', [handle.name, 'word', 'other']),
    ],
  });
  const byName = { modelTopology: graphOn(table) };
  const byId = {
    modelTopology: graphOn(placeholder('unknown', 'RESOURCE')),
    initializerSignature: { outputs: { 'out:0': { name: 'out:0', resourceId: 3 } } },
    signature: { inputs: { word: {}, other: {}, 'unknown:0': { name: 'unknown:0', resourceId: 3 } } },
  };
  for (const json of [byName, byId]) {
    const model = await loadModel(filesOf({ ...json, modelInitializer }, weights));
    assert.deepEqual(model.call({ word: ['b', 'c'], other: -1 }).id.toArray(), [6n, -1n]);
  }
});

test('missing, short and escaping shards are refused', async () => {
  const json = { modelTopology: { node: [constant('w')] } };
  const files = filesOf(json, [weight('w', 'float32', new Float32Array(3))]);
  const { 'shard1.bin': lastShard, ...rest } = files;
  await assert.rejects(loadModel(rest), refusal('not-found', 'shard1.bin'));
  await assert.rejects(
    loadModel({ ...rest, 'shard1.bin': lastShard.subarray(1) }),
    refusal('invalid-model', 'shard1.bin'),
  );
  await assert.rejects(
    loadModel({ ...files, 'model.json': files['model.json'].subarray(0, -1) }),
    refusal('invalid-model', 'JSON'),
  );

  for (const path of ['../w.bin', '/w.bin', 'a\\..\\..\\w.bin', 'https://example.invalid/w.bin']) {
    const escaping = filesOf({ ...json, weightsManifest: [{ paths: [path], weights: [] }] });
    await assert.rejects(loadModel(escaping), refusal('invalid-model', "not inside the model's folder"));
  }
});

test('a graph that contradicts itself fails only the signatures that reach the fault', async () => {
  const faults = {
    cycle: ['invalid-model', 'depends on itself'],
    dangling: ['invalid-model', 'nowhere'],
    undefinedCall: ['invalid-model', 'Absent'],
    recursion: ['limit', 'recursive'],
    internal: ['unsupported-op', '_Parameter'],
    weightless: ['invalid-model', 'no weight'],
    unfed: ['invalid-argument', 'other:0'],
    outsideLoop: ['invalid-model', 'outside its loop'],
  };
  const model = await loadGraph(
    [
      placeholder('x'),
      placeholder('other'),
      node('sound', 'Neg', ['x']),
      node('cycle', 'AddV2', ['x', 'cycle']),
      node('dangling', 'Neg', ['nowhere']),
      call('undefinedCall', 'x', 'Absent'),
      call('recursion', 'x', 'Again'),
      constant('weightless'),
      node('internal', '_Parameter'),
      node('unfed', 'AddV2', ['x', 'other']),
      node('outsideLoop', 'Enter', ['x'], { frame_name: text('loop') }),
    ],
    [defineFunction('Again', [call('again', 'x', 'Again')], 'again:output:0')],
  );
  const run = (output) =>
    model.function(Signature.builder().input('x', 'x').output('y', output).build()).call({ x: 1 });
  for (const [output, error] of Object.entries(faults)) assert.throws(() => run(output), refusal(...error));
  assert.equal(run('sound').y.toArray(), -1);
});

test('a long chain needs no deep stack, and calls that multiply are refused', async () => {
  const LENGTH = 50_001;
  const chain = Array.from({ length: LENGTH }, (_, index) => node(`n${index + 1}`, 'Identity', [`n${index}`]));
  const long = await loadGraph([placeholder('n0'), ...chain]);
  assert.equal(long.call({ n0: 2 })[`n${LENGTH}`].toArray(), 2);

  const doubling = Array.from({ length: 40 }, (_, level) =>
    defineFunction(
      `F${level}`,
      [call('a', 'x', `F${level + 1}`), call('b', 'a:output:0', `F${level + 1}`)],
      'b:output:0',
    ),
  );
  const model = await loadGraph(
    [placeholder('x'), call('y', 'x', 'F0')],
    [...doubling, defineFunction('F40', [], 'x')],
  );
  const signature = Signature.builder().input('x', 'x').output('y', 'y').build();
  assert.throws(() => model.function(signature), refusal('limit', 'nodes'));
});
