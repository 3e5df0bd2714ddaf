// Serves the project to the benchmark's pages, on the loopback address, and notes the code that they download.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import { projectRoot } from '../../scripts/lib/shell.mjs';

/** @type {Record<string, string>} */
const CODE_TYPES = { '.js': 'text/javascript', '.mjs': 'text/javascript', '.wasm': 'application/wasm' };
const ISOLATION = { 'Cross-Origin-Opener-Policy': 'same-origin', 'Cross-Origin-Embedder-Policy': 'require-corp' };

/** These find their wasm and their workers from their own address, so they are served as published. */
const imports = {
  sigrun: JSON.parse(readFileSync(join(projectRoot, 'package.json'), 'utf8')).exports['.'].default,
  // Its smallest build: the wasm backend alone.
  'onnxruntime-web': './bench/node_modules/onnxruntime-web/dist/ort.wasm.bundle.min.mjs',
};
const PAGE = `<!doctype html><link rel="icon" href="data:,"><script type="importmap">${JSON.stringify({ imports })}</script>`;

/**
 * Bundles and minifies a runtime's module, as an application would.
 * @param {import('./entrants.mjs').Runtime} runtime
 * @returns {Promise<[string, Uint8Array | undefined]>} Its path on the server, and its content.
 */
async function bundle({ module, alias }) {
  const { outputFiles } = await build({
    absWorkingDir: join(projectRoot, 'bench'),
    entryPoints: [`./runtimes/${module}`],
    external: Object.keys(imports),
    alias,
    bundle: true,
    minify: true,
    format: 'esm',
    write: false,
  });
  return [`/bench/runtimes/${module}`, outputFiles[0]?.contents];
}

/**
 * @param {import('./entrants.mjs').Runtime[]} runtimes
 * @param {boolean} isolated Whether pages may share memory with threads.
 */
export async function startServer(runtimes, isolated) {
  const bundles = new Map(await Promise.all(runtimes.map(bundle)));
  /** @type {Map<string, Uint8Array>} */
  const downloads = new Map();
  /** @type {Map<string, number>} */
  const gzippedSizes = new Map();

  const server = createServer(async (request, response) => {
    // Parsing resolves any "..", so the path stays within the project.
    const path = new URL(request.url ?? '/', 'http://localhost').pathname;
    const headers = isolated ? ISOLATION : {};
    if (path === '/') return response.writeHead(200, { ...headers, 'Content-Type': 'text/html' }).end(PAGE);

    const body = bundles.get(path) ?? (await readFile(join(projectRoot, path)).catch(() => undefined));
    if (!body) return response.writeHead(404).end();
    const codeType = CODE_TYPES[extname(path)];
    if (codeType) downloads.set(path, body);
    const type = codeType ?? 'application/octet-stream';
    return response.writeHead(200, { ...headers, 'Content-Type': type, 'Content-Length': body.length }).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    origin: `http://127.0.0.1:${/** @type {import('node:net').AddressInfo} */ (server.address()).port}`,
    forgetDownloads: () => downloads.clear(),
    /** The gzipped size of the JavaScript and wasm served since `forgetDownloads`. */
    downloadedBytes() {
      let total = 0;
      for (const [path, body] of downloads) {
        const size = gzippedSizes.get(path) ?? gzipSync(body, { level: 9 }).length;
        gzippedSizes.set(path, size);
        total += size;
      }
      return total;
    },
    close: () => server.close().closeAllConnections(),
  };
}
