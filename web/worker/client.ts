import { platform } from '#platform';
import type { ModelSummary } from '../engine/bindings.js';
import type { EngineCode } from '../engine/engine.js';
import type { GetFiles, ImportSettings } from '../engine/native-model.js';
import { hasThreads } from '../engine/variant.js';
import { closedError, SigrunError, toSigrunError } from '../errors.js';
import type { WorkerPort } from '../platform/platform.js';
import type { FromWorker, Requests, ToWorker } from './protocol.js';

interface Pending {
  readonly message: ToWorker;
  readonly transfer: ArrayBuffer[] | undefined;
  resolve(value: unknown): void;
  reject(reason: unknown): void;
}

/** Starts the worker of one model, and makes requests of it in order. Every request settles, whatever happens. */
export class WorkerClient {
  readonly #port: WorkerPort<ToWorker, FromWorker>;
  /** Kept here and not in the worker's inbox, so that they can be withdrawn. */
  readonly #waiting = new Set<Pending>();
  #running?: Pending;
  #cancelled?: Int32Array;
  #sendFiles?: (paths: readonly string[]) => Promise<void>;
  /** Why there is no worker any more. */
  #end?: SigrunError;

  constructor(script: string) {
    this.#port = platform.startWorker(script);
    this.#port.listen((message) => this.#receive(message));
    this.#port.onFailure((reason) => this.#stop(new SigrunError('execution', `the model's worker failed: ${reason}`)));
  }

  start(code: EngineCode): Promise<void> {
    this.#cancelled = hasThreads(code.variant) ? new Int32Array(new SharedArrayBuffer(4)) : undefined;
    return this.request('start', [code, this.#cancelled]);
  }

  /** The files are got in this thread, where the user's `fetch` and `onProgress` are. */
  async load(getFiles: GetFiles, settings: ImportSettings, mayTransfer: boolean): Promise<ModelSummary> {
    this.#sendFiles = async (paths) => {
      const files = await getFiles(paths);
      const buffers = files.flatMap((file) => (mayTransfer && ArrayBuffer.isView(file) ? [file.buffer] : []));
      this.#port.post({ type: 'files', files }, [...new Set(buffers as ArrayBuffer[])]);
    };
    try {
      return await this.request('load', [settings]);
    } finally {
      this.#sendFiles = undefined;
    }
  }

  request<M extends keyof Requests>(
    method: M,
    args: Parameters<Requests[M]>,
    { transfer, signal }: { transfer?: ArrayBuffer[]; signal?: AbortSignal } = {},
  ): Promise<Awaited<ReturnType<Requests[M]>>> {
    let withdraw: () => void;
    const reply = new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      if (this.#end) throw this.#end;
      const pending: Pending = { message: { type: 'request', method, args }, transfer, resolve, reject };
      withdraw = () => this.#withdraw(pending, signal?.reason);
      signal?.addEventListener('abort', withdraw);
      this.#waiting.add(pending);
      if (!this.#running) this.#sendNext();
    });
    const settled = signal ? reply.finally(() => signal.removeEventListener('abort', withdraw)) : reply;
    return settled as Promise<Awaited<ReturnType<Requests[M]>>>;
  }

  close(): void {
    this.#stop(closedError());
  }

  #withdraw(pending: Pending, reason: unknown): void {
    pending.reject(reason);
    this.#waiting.delete(pending);
    if (pending !== this.#running) return;
    if (this.#cancelled) Atomics.store(this.#cancelled, 0, 1);
  }

  #sendNext(): void {
    const [next] = this.#waiting as Iterable<Pending | undefined>;
    this.#running = next;
    this.#port.keepAlive(next !== undefined);
    if (!next) return;
    this.#waiting.delete(next);
    if (this.#cancelled) Atomics.store(this.#cancelled, 0, 0);
    try {
      this.#port.post(next.message, next.transfer);
    } catch (error) {
      next.reject(toSigrunError(error, 'limit', "could not post to the model's worker"));
      this.#sendNext();
    }
  }

  #receive(message: FromWorker): void {
    if (message.type === 'need-files') {
      this.#sendFiles?.(message.paths).catch((error: unknown) => this.#running?.reject(error));
      return;
    }
    if (message.type === 'result') this.#running?.resolve(message.value);
    else this.#running?.reject(new SigrunError(message.code, message.message));
    this.#sendNext();
  }

  #stop(reason: SigrunError): void {
    this.#end ??= reason;
    this.#port.terminate();
    for (const pending of [this.#running, ...this.#waiting]) pending?.reject(this.#end);
    this.#waiting.clear();
    this.#running = undefined;
  }
}
