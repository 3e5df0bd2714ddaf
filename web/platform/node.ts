import { readSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { dirname, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parentPort, Worker, type MessagePort } from 'node:worker_threads';
import { messageOf, SigrunError, toSigrunError } from '../errors.js';
import { openPath } from './node-files.js';
import type { Platform, Port } from './platform.js';

/** readSync() takes a 32-bit length. */
const MAX_READ_BYTES = 2 ** 30;

const ASSET_ADVICE = "pass sigrun's dist folder as wasmUrl";

function toPath(source: string | URL): string {
  try {
    return /^file:/i.test(String(source)) ? fileURLToPath(String(source)) : String(source);
  } catch (error) {
    throw toSigrunError(error, 'invalid-argument', String(source));
  }
}

function portOf<Sent, Received>(target: Worker | MessagePort): Port<Sent, Received> {
  return {
    post: (message, transfer) => target.postMessage(message, transfer),
    listen: (receive) => void target.on('message', receive),
  };
}

export const platform: Platform = {
  cores: availableParallelism,
  // Before Node 24, V8 puts all of a tile's loads first, and the larger tiles overflow x86's 16 registers.
  prefersPlainSimd: process.arch === 'x64' && parseInt(process.versions.node) < 24,

  locateAsset(asset, folder) {
    // A CommonJS bundle has no import.meta.
    if (folder === undefined && !import.meta.url) {
      throw new SigrunError('not-found', `the bundler has lost the place of ${asset}; ${ASSET_ADVICE}`);
    }
    // Not `new URL(name, import.meta.url)`, which server-side bundlers turn into an address for browsers.
    const path = folder === undefined ? dirname(fileURLToPath(import.meta.url)) : toPath(folder);
    return resolve(path.endsWith('.wasm') ? dirname(path) : path, asset.endsWith('.js') ? `node-${asset}` : asset);
  },

  async compile(path) {
    try {
      return await WebAssembly.compile(await readFile(path));
    } catch (error) {
      throw toSigrunError(error, 'not-found', `could not load WebAssembly; ${ASSET_ADVICE}`);
    }
  },

  startWorker<Sent, Received>(path: string) {
    // Inherited options such as --input-type or --import are meant for the user's script.
    const worker = new Worker(path, { execArgv: [] });
    const port = portOf<Sent, Received>(worker);
    worker.unref();
    return {
      ...port,
      listen(receive: (message: Received) => void) {
        port.listen(receive);
        // The first listener undoes unref().
        worker.unref();
      },
      onFailure: (receive) => void worker.on('error', (error) => receive(messageOf(error))),
      keepAlive: (isNeeded) => (isNeeded ? worker.ref() : worker.unref()),
      terminate: () => void worker.terminate(),
    };
  },

  parentPort: () => portOf(parentPort as MessagePort),

  actAsWebWorker() {
    const port = platform.parentPort();
    const scope = Object.assign(globalThis, {
      self: globalThis,
      WorkerGlobalScope: Object,
      location: { href: import.meta.url },
      postMessage: (message: unknown) => port.post(message),
    }) as { onmessage?: unknown };
    port.listen((data) => (scope.onmessage as (event: { data: unknown }) => void)({ data }));
  },

  locateModel(source, progress) {
    const address = String(source);
    if (/^(https?|blob|data):/i.test(address) && URL.canParse(address)) return new URL(address);
    return openPath(toPath(source), progress);
  },

  readFile(file, offset, destination) {
    if (!('descriptor' in file)) return destination.set(file.subarray(offset, offset + destination.length));
    for (let done = 0; done < destination.length;) {
      const length = Math.min(destination.length - done, MAX_READ_BYTES);
      const count = readSync(file.descriptor, destination.subarray(done), 0, length, offset + done);
      if (count === 0) throw new Error('it shrank while it was read');
      done += count;
    }
  },
};
