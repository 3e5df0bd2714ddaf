// The ways in which SavedModels store variables, tables, assets and signatures.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { loadModel, Signature, Tensor } from 'sigrun';
import { filesOf, modelPath, refusal } from '../support/fixtures.mjs';

const filesOfFormat = (name) => filesOf(`../formats/${name}`);
const expected = JSON.parse(readFileSync(modelPath('../formats/expected.json'), 'utf8'));
const shard = (index) => `variables/variables.data-0000${index}-of-00003`;
const INDEX = 'variables/variables.index';

function without(files, ...paths) {
  for (const path of paths) assert.ok(path in files, `the fixture has no ${path}`);
  return Object.fromEntries(Object.entries(files).filter(([path]) => !paths.includes(path)));
}

async function resultsOf(files) {
  const model = await loadModel(files);
  const outputs = Object.entries(model.call({})).map(([key, tensor]) => [key, tensor.toArray()]);
  model.close();
  return JSON.parse(JSON.stringify(Object.fromEntries(outputs), (_, x) => (typeof x === 'bigint' ? Number(x) : x)));
}

test('sliced variables are restored from several shards, however the graph slices them', async () => {
  const files = filesOfFormat('partitioned');
  assert.deepEqual(await resultsOf(files), expected.repartitioned);
  assert.deepEqual(await resultsOf({ ...files, ...filesOfFormat('repartitioned') }), expected.repartitioned);
  assert.deepEqual(await resultsOf(filesOfFormat('split')), expected.split);
});

test("a TF1 model keeps the variables that only a built signature reaches, but not its optimiser's", async () => {
  const model = await loadModel(without(filesOfFormat('partitioned'), shard(2)));
  const fetch = (name) => model.function(Signature.builder().output('value', name).build()).call({}).value;
  assert.deepEqual(fetch('unlisted:0').toArray(), [16, 25]);
  assert.throws(() => fetch('slot/read:0'), refusal('execution', 'slot', 'no value'));
  assert.throws(() => fetch('unlisted:0:x'), refusal('not-found', 'unlisted'));
  assert.throws(() => fetch('hidden:1'), refusal('not-found', 'hidden:1'));
});

test('variables of every dtype, mutable tables and the assets in use are restored', async () => {
  assert.deepEqual(await resultsOf(without(filesOfFormat('state'), 'assets/unused.txt')), expected.state);
});

test('an index may be compressed', async () => {
  assert.deepEqual(await resultsOf(filesOfFormat('snappy')), expected.snappy);
});

for (const collection of ['saved_model_main_op', 'legacy_init_op', 'table_initializer']) {
  test(`the init op may be in the collection ${collection}`, async () => {
    assert.deepEqual(await resultsOf(filesOfFormat(collection)), expected.saved_model_main_op);
  });
}

test('sparse and ragged tensors are passed in parts, and any node can be an input', async () => {
  const model = await loadModel(filesOfFormat('old-style'));
  const outputs = model.call({
    'sparse.indices': [[0], [2]],
    'sparse.values': [1, 2],
    'sparse.dense_shape': [3],
    scale: [3, 4],
  });
  assert.deepEqual(outputs['ragged.0'].toArray(), [3, 8]);
  assert.deepEqual(outputs['ragged.1'].toArray(), [0n, 1n, 2n]);
});

test('a TF1 model without signatures runs from its placeholders to its last nodes', async () => {
  const model = await loadModel(filesOfFormat('no-signature'));
  assert.deepEqual([...model.function().signature.outputNames()], ['y']);
  assert.deepEqual(
    model
      .function()
      .call(Tensor.of([1, 2]))
      .toArray(),
    [3, 6],
  );
});

test('a missing, cut or replaced file is named', async () => {
  const files = filesOfFormat('partitioned');
  for (const path of [INDEX, shard(0), shard(1)]) {
    await assert.rejects(loadModel(without(files, path)), refusal('not-found', path));
  }
  const standIns = {
    'Git LFS': 'version https://git-lfs.github.com/spec/v1\n',
    HTML: '\n<!DOCTYPE html><title>404</title>',
  };
  for (const path of ['saved_model.pb', INDEX, shard(0)]) {
    await assert.rejects(loadModel({ ...files, [path]: files[path].subarray(0, -9) }), refusal('invalid-model', path));
    for (const [kind, text] of Object.entries(standIns)) {
      await assert.rejects(loadModel({ ...files, [path]: Buffer.from(text) }), refusal('invalid-model', path, kind));
    }
  }
  await assert.rejects(
    loadModel(without(filesOfFormat('state'), 'assets/words.txt')),
    refusal('not-found', 'words.txt'),
  );
  const foreign = { ...filesOfFormat('snappy'), 'saved_model.pb': files['saved_model.pb'] };
  await assert.rejects(loadModel(foreign), refusal('invalid-model', 'has no tensor'));
});

test('a flipped bit in a checkpoint never changes a result', async () => {
  for (const name of ['snappy', 'state']) {
    const files = filesOfFormat(name);
    for (const path of Object.keys(files).filter((path) => path.startsWith('variables/'))) {
      for (let position = 0; position < files[path].length; position += 7) {
        const damaged = Buffer.from(files[path]);
        damaged[position] ^= 1 << (position % 8);
        // Some bytes are padding, or belong to tensors that are not read.
        await resultsOf({ ...files, [path]: damaged }).then(
          (results) => assert.deepEqual(results, expected[name]),
          refusal('invalid-model', path),
        );
      }
    }
  }
});

test('an asset cannot lie outside the folder', async () => {
  const files = filesOfFormat('saved_model_main_op');
  const escaping = files['saved_model.pb'].toString('latin1').replaceAll('words.txt', '../../a.b');
  const loading = loadModel({ ...files, 'saved_model.pb': Buffer.from(escaping, 'latin1') });
  await assert.rejects(loading, refusal('invalid-model', "not inside the model's folder"));
});

test('other formats are told apart, with the way to export them', async () => {
  const heads = {
    HDF5: '\x89HDF\r\n\x1a\n\0\0\0\0',
    ONNX: '\x08\x08\x12\x07pytorch',
    'GraphDef in text': 'node {\n  name: "x"\n}\n',
    'SavedModel in text': 'saved_model_schema_version: 1\nmeta_graphs {\n}\n',
    'layers model': '{"modelTopology": {"class_name": "Sequential"}}',
  };
  for (const [kind, head] of Object.entries(heads)) {
    await assert.rejects(loadModel(Buffer.from(head, 'latin1')), refusal('unsupported-format', kind, 'export'));
  }
});
