import assert from 'node:assert/strict';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { loadModel } from 'sigrun';
import { tarOf } from '../support/archives.mjs';
import { assertIsMlp, filesOf, refusal } from '../support/fixtures.mjs';
import { serve } from '../support/server.mjs';

const SHARD = 'mlp/variables/variables.data-00000-of-00001';
const mlpFiles = filesOf('mlp', 'mlp/');
const mlpBytes = Object.values(mlpFiles).reduce((sum, bytes) => sum + bytes.length, 0);
const files = { ...mlpFiles, ...filesOf('workbench', 'workbench/'), ...filesOf('tagged', 'tagged/') };
const withoutShard = { ...files, [SHARD]: undefined };

/** Answers requests for missing files in a way of its own. */
const whenMissing = (status, body) => ({
  intercept: (request, response, contents) => !contents && response.writeHead(status).end(body),
});

test('a URL names a folder or its saved_model.pb', async (context) => {
  const { url } = await serve(context, files);
  for (const path of ['mlp', 'mlp/', 'mlp/saved_model.pb']) await assertIsMlp(loadModel(`${url}/${path}`));
  const model = await loadModel(new URL('workbench', url));
  assert.deepEqual(model.function('look_up').call(['two', 'ten']).toArray(), [2n, -1n]);
});

test('the graph and the usual checkpoint are requested together, once each, with the query', async (context) => {
  const held = [];
  const intercept = (request, response, contents) => {
    if (held.push(() => response.end(contents)) === 3) held.forEach((answer) => answer());
    return true;
  };
  const { url, log } = await serve(context, files, { intercept });
  await assertIsMlp(loadModel(`${url}/mlp?sig=a%2Fb`, { signal: AbortSignal.timeout(20_000) }));
  assert.deepEqual(
    log.map((entry) => entry.url).sort(),
    Object.keys(mlpFiles)
      .map((path) => `/${path}?sig=a%2Fb`)
      .sort(),
  );
});

test('a URL without an extension may be an archive', async (context) => {
  const { url } = await serve(context, { download: gzipSync(await tarOf(mlpFiles)) });
  await assertIsMlp(loadModel(`${url}/download?format=compressed`));
});

test('progress rises to the size of the files, with or without lengths', async (context) => {
  const intercept = (request, response, contents) => {
    response.writeHead(200, { 'content-encoding': 'gzip' }).write(gzipSync(contents));
    return response.end();
  };
  for (const options of [{}, { intercept }]) {
    const { url } = await serve(context, files, options);
    const reports = [];
    await assertIsMlp(loadModel(`${url}/mlp`, { onProgress: (progress) => reports.push(progress) }));
    assert.deepEqual(reports.at(-1), { loaded: mlpBytes, total: mlpBytes });
    assert.equal(reports[0].total === undefined, options.intercept !== undefined);
    reports.forEach(({ loaded, total }, index) => {
      assert.ok(loaded >= (reports[index - 1]?.loaded ?? 0) && loaded <= (total ?? Infinity));
    });
  }
});

test('fetch can be replaced', async () => {
  const fetch = async (url) => new Response(files[new URL(url).pathname.slice(1)]);
  await assertIsMlp(loadModel('https://models.invalid/mlp', { fetch }));
});

test('a signal cancels the load and its requests', async (context) => {
  for (const worker of [false, true]) {
    const controller = new AbortController();
    const reason = new Error('no longer wanted');
    let closed;
    const intercept = (request, response) => {
      if (!request.url.endsWith(SHARD)) return false;
      closed = new Promise((resolve) => response.on('close', resolve));
      response.write('part', () => controller.abort(reason));
      return true;
    };
    const { url } = await serve(context, files, { intercept });
    const load = () => loadModel(`${url}/mlp`, { signal: controller.signal, worker });
    await assert.rejects(load, (error) => error === reason);
    await closed;
    await assert.rejects(load, (error) => error === reason);
  }
});

test('failures name the URL, without its query', async (context) => {
  const { url, stop } = await serve(context, withoutShard);
  await assert.rejects(loadModel(`${url}/absent?secret`), refusal('not-found', `${url}/absent/saved_model.pb was`));
  await assert.rejects(loadModel(`${url}/mlp`), refusal('not-found', `${url}/${SHARD}`));
  const failing = await serve(context, withoutShard, whenMissing(500));
  await assert.rejects(loadModel(`${failing.url}/mlp`), refusal('network', SHARD, '500'));
  stop();
  await assert.rejects(loadModel(`${url}/mlp`), refusal('network', url));
});

test("a development server's index page is an error only for a file that is needed", async (context) => {
  const { url } = await serve(context, withoutShard, whenMissing(200, '<!DOCTYPE html><title>App</title>'));
  await assert.rejects(loadModel(`${url}/absent`), refusal('invalid-model', 'absent/saved_model.pb', 'index page'));
  await assert.rejects(loadModel(`${url}/mlp`), refusal('invalid-model', SHARD, 'index page'));
  assert.equal((await loadModel(`${url}/tagged`)).call().version.toArray(), 1);
});

test("an object store's 403 is an error only for a file that is needed", async (context) => {
  const { url } = await serve(context, withoutShard, whenMissing(403));
  await assert.rejects(loadModel(`${url}/mlp`), refusal('network', SHARD, '403'));
  assert.equal((await loadModel(`${url}/tagged`)).call().version.toArray(), 1);
});
