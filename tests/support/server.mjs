// A web server on this machine, for one test.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { extname } from 'node:path';

const TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.wasm': 'application/wasm' };

/**
 * Serves `files`, by path without the leading slash, with ETags. `intercept(request, response, contents)` may answer in
 * its place, and then returns true. `log` gets the URL and the status of each answer.
 */
export async function serve(context, files, { headers = {}, intercept } = {}) {
  const log = [];
  const server = createServer((request, response) => {
    const path = decodeURIComponent(request.url.replace(/\?.*/, '').slice(1));
    const contents = Object.hasOwn(files, path) ? files[path] : undefined;
    response.on('finish', () => log.push({ url: request.url, status: response.statusCode }));
    for (const [name, value] of Object.entries(headers)) response.setHeader(name, value);
    if (intercept?.(request, response, contents)) return;
    if (contents === undefined) return void response.writeHead(404).end();
    const etag = `"${createHash('sha1').update(contents).digest('hex')}"`;
    response.setHeader('etag', etag).setHeader('content-type', TYPES[extname(path)] ?? 'application/octet-stream');
    if (request.headers['if-none-match'] === etag) response.writeHead(304).end();
    else response.end(contents);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const stop = () => {
    server.close();
    server.closeAllConnections();
  };
  context.after(stop);
  return { url: `http://127.0.0.1:${server.address().port}`, log, stop };
}
