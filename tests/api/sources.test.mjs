// Loading from disk, from memory and from archives.
import assert from 'node:assert/strict';
import { cpSync, mkdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { loadModel } from 'sigrun';
import { tarOf, zipOf } from '../support/archives.mjs';
import { assertIsMlp, filesOf, modelPath, refusal, scratchFolder } from '../support/fixtures.mjs';

const SHARD = 'variables/variables.data-00000-of-00001';
const graph = readFileSync(modelPath('half-plus-two.pb'));
const junk = Buffer.from('not a model');

test('a path names a folder or its saved_model.pb', async () => {
  for (const source of [modelPath('mlp'), modelPath('mlp', 'saved_model.pb'), pathToFileURL(modelPath('mlp'))]) {
    await assertIsMlp(loadModel(source));
  }
  await assert.rejects(loadModel(modelPath('nowhere')), refusal('not-found', 'nowhere'));
  await assert.rejects(loadModel(modelPath('mlp', 'variables')), refusal('not-found', 'saved_model.pb'));
  await assert.rejects(loadModel(modelPath()), refusal('invalid-argument', 'several models', 'mlp/saved_model.pb'));
});

test('a single file comes as bytes, a Blob, a File or a Response', async () => {
  const padded = Buffer.concat([junk, graph, junk]);
  const sources = [
    padded.subarray(junk.length, -junk.length),
    new Uint8Array(graph).buffer,
    new Blob([graph]),
    [new File([graph], 'download')],
    new Response(graph),
    gzipSync(graph),
  ];
  for (const source of sources) assert.deepEqual((await loadModel(source)).call([2]).toArray(), [3]);
  await assert.rejects(loadModel(new Response('', { status: 404 })), refusal('not-found'));
  await assert.rejects(loadModel(new Uint8Array()), refusal('invalid-model', 'empty'));
});

test('a folder comes as bytes by path, or as Files', async () => {
  const entries = Object.entries(filesOf('mlp', 'picked/'));
  const fileOf = ([path, bytes]) => new File([bytes], basename(path));
  await assertIsMlp(loadModel(filesOf('mlp')));
  await assertIsMlp(loadModel(new Map(entries.map(([path, bytes]) => [`/${path}`, new Blob([bytes])]))));
  await assertIsMlp(loadModel(entries.map((entry) => Object.assign(fileOf(entry), { webkitRelativePath: entry[0] }))));
  await assertIsMlp(loadModel(entries.map(fileOf)));
});

test('wrong sources and options are refused', async () => {
  for (const source of [undefined, '', 7, [7], { 'saved_model.pb': 'text' }, Promise.resolve(graph)]) {
    await assert.rejects(loadModel(source), refusal('invalid-argument'));
  }
  for (const options of [{ threads: 0 }, { tags: 'serve' }, { signal: true }, { thread: 2 }]) {
    await assert.rejects(loadModel(graph, options), refusal('invalid-argument', Object.keys(options)[0]));
  }
});

test("the highest of TF Serving's versions is loaded", async (context) => {
  const folder = scratchFolder(context);
  cpSync(modelPath('tagged'), join(folder, '9'), { recursive: true });
  cpSync(modelPath('mlp'), join(folder, '10'), { recursive: true });
  await assertIsMlp(loadModel(folder));
  await assertIsMlp(loadModel({ ...filesOf('tagged', 'served/9/'), ...filesOf('mlp', 'served/10/') }));
});

test("links into Hugging Face's cache load, and links out of the folder do not", async (context) => {
  const root = scratchFolder(context);
  mkdirSync(join(root, 'blobs'));
  Object.entries(filesOf('mlp')).forEach(([path, bytes], index) => {
    const [blob, link] = [join(root, 'blobs', String(index)), join(root, 'snapshots', 'main', path)];
    writeFileSync(blob, bytes);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(blob, link);
  });
  await assertIsMlp(loadModel(join(root, 'snapshots', 'main')));

  cpSync(modelPath('mlp'), join(root, 'model'), { recursive: true });
  renameSync(join(root, 'model', SHARD), join(root, 'model-neighbour'));
  symlinkSync(join(root, 'model-neighbour'), join(root, 'model', SHARD));
  await assert.rejects(loadModel(join(root, 'model')), refusal('invalid-model', 'link out of'));
});

test('a shard path cannot leave the folder', async (context) => {
  const root = scratchFolder(context);
  mkdirSync(join(root, 'model'));
  writeFileSync(join(root, 'outside.bin'), Float32Array.of(1));
  for (const path of [
    '../outside.bin',
    '..\\outside.bin',
    join(root, 'outside.bin'),
    pathToFileURL(join(root, 'outside.bin')).href,
  ]) {
    const weightsManifest = [{ paths: [path], weights: [{ name: 'w', shape: [1], dtype: 'float32' }] }];
    const modelTopology = { node: [{ name: 'w', op: 'Const', attr: { dtype: { type: 'DT_FLOAT' } } }] };
    writeFileSync(
      join(root, 'model', 'model.json'),
      JSON.stringify({ format: 'graph-model', modelTopology, weightsManifest }),
    );
    await assert.rejects(loadModel(join(root, 'model')), refusal('invalid-model', "model's folder"));
  }
});

test('archives load, with a top folder and litter', async (context) => {
  const files = { '__MACOSX/saved_model.pb': junk, 'top/._saved_model.pb': junk, ...filesOf('mlp', 'top/') };
  const tar = await tarOf(filesOf('mlp', './'));
  const path = join(scratchFolder(context), 'download');
  for (const archive of [await zipOf(files), await zipOf(files, { level: 0 }), gzipSync(await tarOf(files)), tar]) {
    await assertIsMlp(loadModel(archive));
    await assertIsMlp(loadModel([new File([archive], 'model.zip')]));
    writeFileSync(path, archive);
    await assertIsMlp(loadModel(path));
  }
});

test('damaged archives are refused', async () => {
  const zip = await zipOf({ 'model.pb': graph }, { level: 0 });
  const tar = await tarOf(filesOf('mlp'));
  const flipped = Buffer.from(zip);
  flipped[flipped.indexOf('half')] ^= 1;
  const wrongChecksum = gzipSync(tar);
  wrongChecksum[wrongChecksum.length - 6] ^= 1;
  for (const archive of [
    flipped,
    zip.subarray(0, -30),
    tar.subarray(0, 3000),
    gzipSync(tar).subarray(0, 3000),
    wrongChecksum,
  ]) {
    await assert.rejects(loadModel(archive), refusal('invalid-model', 'archive'));
  }
});

test('entries of an archive cannot lead out of it', async () => {
  for (const path of ['../model.pb', '/model.pb']) {
    await assert.rejects(loadModel(await zipOf({ [path]: graph })), refusal('invalid-model'));
    await assert.rejects(loadModel(await tarOf({ [path]: graph })), refusal('invalid-model'));
  }
  const files = filesOf('mlp');
  delete files[SHARD];
  const link = { name: SHARD, type: 'symlink', linkname: modelPath('mlp', SHARD) };
  await assert.rejects(loadModel(await tarOf(files, [link])), refusal('not-found', basename(SHARD)));
});

test('an archive cannot expand without limit', async () => {
  const zip = Buffer.from(await zipOf({ 'model.pb': new Uint8Array(100_000) }, { zip64: false }));
  const sizeOffset = zip.indexOf('PK\x01\x02') + 24;
  zip.writeUInt32LE(2 ** 31, sizeOffset);
  await assert.rejects(loadModel(zip), refusal('limit', 'expands'));
  zip.writeUInt32LE(10, sizeOffset);
  await assert.rejects(loadModel(zip), refusal('invalid-model'));
  await assert.rejects(loadModel(gzipSync(new Uint8Array(2 ** 28 + 1))), refusal('limit', 'expands'));
});

test('a .keras archive is refused with the line that exports it', async () => {
  const archive = await zipOf({ 'metadata.json': junk, 'config.json': junk, 'model.weights.h5': junk });
  await assert.rejects(loadModel(archive), refusal('unsupported-format', '.export('));
});

test('control characters in names do not reach messages', async () => {
  await assert.rejects(loadModel({ '\x1b[2Ja': junk, b: junk }), refusal('not-found', '"\uFFFD[2Ja"'));
});
