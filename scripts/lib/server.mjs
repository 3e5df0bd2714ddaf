// A web server on the loopback address, for the demo and the tests. It serves only the files that it is given.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { extname, join, relative } from 'node:path';
import { unescape } from 'node:querystring';

/**
 * @typedef {object} ServerOptions
 * @property {number} [port] Default: any that is free.
 * @property {Record<string, string>} [headers] Sent with every answer.
 * @property {(request: import('node:http').IncomingMessage, response: import('node:http').ServerResponse,
 *   contents?: string | Uint8Array) => boolean | void} [intercept] May answer a request, and then returns true.
 */

/** The headers that let a page use threads. */
export const ISOLATED = { 'cross-origin-opener-policy': 'same-origin', 'cross-origin-embedder-policy': 'require-corp' };

/** @type {Record<string, string>} */
const TYPES = { '.css': 'text/css', '.html': 'text/html', '.js': 'text/javascript', '.wasm': 'application/wasm' };

/**
 * @param {string} folder
 * @returns {Record<string, Uint8Array>} Its files by path, each after `prefix`.
 */
export function readFolder(folder, prefix = '') {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true });
  const paths = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
  return Object.fromEntries(paths.map((path) => [prefix + relative(folder, path), readFileSync(path)]));
}

/**
 * Serves files with ETags. `log` gets the URL and the status of each answer.
 * @param {Record<string, string | Uint8Array>} files By path, without the leading slash.
 * @param {ServerOptions} [options]
 */
export async function serveFiles(files, { port = 0, headers = {}, intercept } = {}) {
  /** @type {{url: string, status: number}[]} */
  const log = [];
  const server = createServer((request, response) => {
    const { url = '/' } = request;
    const path = unescape(url.replace(/\?.*/, '').replace(/\/$/, '/index.html').slice(1));
    const contents = Object.hasOwn(files, path) ? files[path] : undefined;
    response.on('finish', () => log.push({ url, status: response.statusCode }));
    for (const [name, value] of Object.entries(headers)) response.setHeader(name, value);
    if (intercept?.(request, response, contents)) return;
    if (contents === undefined) return void response.writeHead(404).end();
    const etag = `"${createHash('sha1').update(contents).digest('hex')}"`;
    response.setHeader('etag', etag).setHeader('content-type', TYPES[extname(path)] ?? 'application/octet-stream');
    if (request.headers['if-none-match'] === etag) response.writeHead(304).end();
    else response.end(contents);
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const address = /** @type {import('node:net').AddressInfo} */ (server.address());
  return { url: `http://127.0.0.1:${address.port}`, log, stop: () => server.close().closeAllConnections() };
}
