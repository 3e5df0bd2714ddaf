// What differs between browsers and Node. The build resolves `#platform` to browser.ts or node.ts.
import type { Variant } from '../engine/variant.js';
import type { FileData, ModelFiles } from '../files/folder.js';
import type { ProgressMeter } from '../files/progress.js';

/** The files beside the script, which are loaded at run time. */
export type Asset = `sigrun-${Variant}.wasm` | 'thread.js' | 'worker.js';

export interface Port<Sent = unknown, Received = unknown> {
  post(message: Sent, transfer?: ArrayBuffer[]): void;
  listen(receive: (message: Received) => void): void;
}

export interface WorkerPort<Sent = unknown, Received = unknown> extends Port<Sent, Received> {
  /** For a worker that could not start or has died. */
  onFailure(receive: (reason: string) => void): void;
  /** Whether the worker keeps Node running. It starts out not to. */
  keepAlive(isNeeded: boolean): void;
  terminate(): void;
}

export interface Platform {
  cores(): number;
  /** Whether the engine runs the relaxed kernels, if it can, more slowly than the plain ones. */
  readonly prefersPlainSimd: boolean;
  /** @param folder The user's `wasmUrl`. */
  locateAsset(asset: Asset, folder: string | URL | undefined): string;
  compile(location: string): Promise<WebAssembly.Module>;

  startWorker<Sent, Received>(location: string): WorkerPort<Sent, Received>;
  /** Inside a worker, the way to the thread that started it. */
  parentPort<Sent, Received>(): Port<Sent, Received>;
  /** Inside a worker, defines the globals of a web worker that Emscripten uses. */
  actAsWebWorker(): void;

  /** The URL to fetch a model from, or else its files on this machine. */
  locateModel(source: string | URL, progress: ProgressMeter): URL | Promise<ModelFiles>;
  readFile(file: FileData, offset: number, destination: Uint8Array): void;
}
