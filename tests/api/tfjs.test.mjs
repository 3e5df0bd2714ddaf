// TF.js graph models, and with them, since JSON is easy to write, the checks on any TensorFlow graph.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadModel, Signature } from 'sigrun';
import { refusal } from '../support/fixtures.mjs';

const type = (name) => ({ type: `DT_${name}` });
const text = (value) => ({ s: btoa(value) });
const node = (name, op, input = [], attr = {}) => ({ name, op, input, attr });
const placeholder = (name, dtype = 'FLOAT') => node(name, 'Placeholder', [], { dtype: type(dtype) });
const constant = (name, dtype = 'FLOAT') => node(name, 'Const', [], { dtype: type(dtype) });
const bytesOf = (array) => Buffer.from(array.buffer);
const lengthAndText = (value) => Buffer.concat([bytesOf(Uint32Array.of(Buffer.byteLength(value))), Buffer.from(value)]);

/** A weight's entry in the manifest, and its bytes. */
function weight(name, dtype, values, quantization) {
  const bytes = dtype === 'string' ? Buffer.concat(values.map(lengthAndText)) : bytesOf(values);
  return { entry: { name, dtype, shape: [values.length], quantization }, bytes };
}

/** The files of a model, with shards so small that weights span several. */
function filesOf(json, weights = []) {
  const SHARD_BYTES = 7;
  const data = Buffer.concat(weights.map(({ bytes }) => bytes));
  const shards = {};
  for (let start = 0; start < data.length; start += SHARD_BYTES) {
    shards[`shard${start / SHARD_BYTES}.bin`] = data.subarray(start, start + SHARD_BYTES);
  }
  const weightsManifest = [{ paths: Object.keys(shards), weights: weights.map(({ entry }) => entry) }];
  return { 'model.json': Buffer.from(JSON.stringify({ weightsManifest, ...json })), ...shards };
}

const loadGraph = (nodes, functions = []) =>
  loadModel(filesOf({ modelTopology: { node: nodes, library: { function: functions } } }));

function defineFunction(name, nodeDef, result) {
  return { signature: { name, inputArg: [{ name: 'x' }], outputArg: [{ name: 'y' }] }, nodeDef, ret: { y: result } };
}

const call = (name, input, callee) =>
  node(name, 'PartitionedCall', [input], { f: { func: { name: callee } }, Tout: { list: { type: ['DT_FLOAT'] } } });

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
