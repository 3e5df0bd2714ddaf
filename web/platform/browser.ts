import { invalidArgument, SigrunError, toSigrunError } from '../errors.js';
import type { Asset, Platform, Port } from './platform.js';

/** Bundlers look for exactly this form, and copy the files. The two scripts import nothing, so a copy is enough. */
const ASSETS: Record<Asset, () => URL> = {
  'sigrun-simd.wasm': () => new URL('./sigrun-simd.wasm', import.meta.url),
  'sigrun-simd-threads.wasm': () => new URL('./sigrun-simd-threads.wasm', import.meta.url),
  'sigrun-relaxed.wasm': () => new URL('./sigrun-relaxed.wasm', import.meta.url),
  'sigrun-relaxed-threads.wasm': () => new URL('./sigrun-relaxed-threads.wasm', import.meta.url),
  'thread.js': () => new URL('./thread.js', import.meta.url),
  'worker.js': () => new URL('./worker.js', import.meta.url),
};

const ASSET_ADVICE = "Serve the files of sigrun's dist folder, and pass that folder's URL as wasmUrl.";

function resolveUrl(url: string | URL): URL {
  try {
    return new URL(url, typeof document === 'undefined' ? globalThis.location?.href : document.baseURI);
  } catch {
    throw invalidArgument(`"${String(url)}" is not a URL`);
  }
}

function portOf<Sent, Received>(target: Pick<Worker, 'postMessage' | 'onmessage'>): Port<Sent, Received> {
  return {
    post: (message, transfer = []) => target.postMessage(message, transfer),
    listen: (receive) => void (target.onmessage = (event) => receive(event.data as Received)),
  };
}

/** A worker's script must be of the page's origin, but it may import one from a CDN. */
function createWorker(url: string): Worker {
  if (new URL(url).origin === globalThis.origin) return new Worker(url, { type: 'module' });
  const importer = URL.createObjectURL(new Blob([`import ${JSON.stringify(url)};`], { type: 'text/javascript' }));
  try {
    return new Worker(importer, { type: 'module' });
  } finally {
    URL.revokeObjectURL(importer);
  }
}

export const platform: Platform = {
  cores: () => navigator.hardwareConcurrency,
  prefersPlainSimd: false,

  locateAsset(asset, folder) {
    if (folder !== undefined) {
      const url = resolveUrl(folder);
      url.pathname = url.pathname.replace(/\/([^/]*\.wasm)?$|$/, `/${asset}`);
      return url.href;
    }
    try {
      return resolveUrl(ASSETS[asset]().href).href;
    } catch {
      throw new SigrunError('not-found', `the bundler has lost the place of ${asset}. ${ASSET_ADVICE}`);
    }
  },

  async compile(url) {
    try {
      const response = await fetch(url);
      const type = response.headers.get('content-type');
      if (!response.ok || type?.startsWith('text/html')) {
        const answer = response.ok ? 'an HTML page' : `status ${response.status}`;
        throw new SigrunError('not-found', `${url} was answered with ${answer}. ${ASSET_ADVICE}`);
      }
      // Compiling during the download needs the right type, which not every server sends.
      if (type === 'application/wasm') return await WebAssembly.compileStreaming(response);
      return await WebAssembly.compile(await response.arrayBuffer());
    } catch (error) {
      throw toSigrunError(error, 'network', `could not load ${url}`);
    }
  },

  startWorker(url) {
    const worker = createWorker(url);
    return {
      ...portOf(worker),
      onFailure(receive) {
        worker.onerror = (event) => {
          event.preventDefault();
          receive(event.message || `${url} did not load, or the page's worker-src forbids it`);
        };
      },
      keepAlive: () => undefined,
      terminate: () => worker.terminate(),
    };
  },

  parentPort: () => portOf(globalThis as unknown as Worker),
  actAsWebWorker: () => undefined,
  locateModel: resolveUrl,
  readFile: (file, offset, destination) =>
    destination.set((file as Uint8Array).subarray(offset, offset + destination.length)),
};
