// Serves a model over HTTP, with a copy of it on each core.
//   node examples/server/main.mjs [MODEL] [--port 8501] [--host 127.0.0.1]
//   curl 127.0.0.1:8501 -d '{"text": ["Where is the station?"]}'
import { createServer } from 'node:http';
import { availableParallelism } from 'node:os';
import { json } from 'node:stream/consumers';
import { parseArgs } from 'node:util';
import { Piscina } from 'piscina';

const MAX_BODY_BYTES = 10_000_000;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { port: { type: 'string', default: '8501' }, host: { type: 'string', default: '127.0.0.1' } },
});

const pool = new Piscina({
  filename: new URL('worker.mjs', import.meta.url).href,
  workerData: positionals[0] ?? new URL('../language-id/model', import.meta.url).href,
  minThreads: availableParallelism(),
  maxThreads: availableParallelism(),
  maxQueue: 1000,
});

/**
 * @param {import('node:http').IncomingMessage} request
 * @returns {Promise<{status: number, body: object}>}
 */
async function answer(request) {
  if (request.method !== 'POST') return { status: 405, body: { error: 'POST the inputs by name, as JSON' } };
  if (!(Number(request.headers['content-length']) <= MAX_BODY_BYTES)) {
    return { status: 413, body: { error: `Send a Content-Length of at most ${MAX_BODY_BYTES}` } };
  }
  try {
    return await pool.run(await json(request));
  } catch (error) {
    return { status: error instanceof SyntaxError ? 400 : 503, body: { error: String(error) } };
  }
}

const server = createServer(async (request, response) => {
  const { status, body } = await answer(request);
  response.writeHead(status, { 'content-type': 'application/json' });
  response.end(JSON.stringify(body, (_, value) => (typeof value === 'bigint' ? String(value) : value)));
});
server.listen(Number(values.port), values.host, () => {
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  console.log(`Serving on http://${values.host}:${port} with ${pool.threads.length} workers`);
});
