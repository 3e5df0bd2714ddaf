import { platform } from '#platform';
import type { ModelSummary } from '../engine/bindings.js';
import type { GetFiles, ImportSettings } from '../engine/native-model.js';
import { closedError, SigrunError, toSigrunError } from '../errors.js';
import type { WorkerPort } from '../platform/platform.js';
import type { TensorData } from '../tensor/tensor.js';
import { CancelSwitch } from './cancellation.js';
import { buffersOf, type FromWorker, type Requests, type ToWorker } from './protocol.js';

interface Pending {
  readonly method: keyof Requests;
  readonly args: Promise<readonly unknown[]>;
  readonly signal: AbortSignal | undefined;
  resolve(value: unknown): void;
  reject(reason: unknown): void;
}

/** Starts the worker of one model, and makes requests of it in order. Every request settles, whatever happens. */
export class WorkerClient {
  readonly #port: WorkerPort<ToWorker, FromWorker>;
  readonly #cancelSwitch = new CancelSwitch();
  /** Kept here and not in the worker's inbox, so that they can be withdrawn. */
  readonly #waiting = new Set<Pending>();
  #running?: Pending;
  #sendFiles?: (paths: readonly string[]) => Promise<void>;
  /** Why there is no worker any more. */
  #end?: SigrunError;

  constructor(script: string) {
    this.#port = platform.startWorker(script);
    this.#port.listen((message) => this.#receive(message));
    this.#port.onFailure((reason) => this.#stop(new SigrunError('execution', `the model's worker failed: ${reason}`)));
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

  /** @param args May depend on an earlier reply; the request keeps its place in line. A call's inputs are transferred. */
  request<M extends keyof Requests>(
    method: M,
    args: Parameters<Requests[M]> | Promise<Parameters<Requests[M]>>,
    signal?: AbortSignal,
  ): Promise<Awaited<ReturnType<Requests[M]>>> {
    const promisedArgs = Promise.resolve(args);
    // It is awaited only if the request's turn comes.
    promisedArgs.catch(() => undefined);
    let withdraw: () => void;
    const reply = new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      if (this.#end) throw this.#end;
      const pending: Pending = { method, args: promisedArgs, signal, resolve, reject };
      withdraw = () => this.#withdraw(pending);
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

  #withdraw(pending: Pending): void {
    pending.reject(pending.signal?.reason);
    this.#waiting.delete(pending);
    if (pending === this.#running) this.#cancelSwitch.cancel();
  }

  #sendNext(): void {
    const [next] = this.#waiting as Iterable<Pending | undefined>;
    this.#running = next;
    this.#port.keepAlive(next !== undefined);
    if (!next) return;
    this.#waiting.delete(next);
    this.#send(next).catch((error: unknown) => {
      next.reject(toSigrunError(error, 'limit', "could not post to the model's worker"));
      this.#sendNext();
    });
  }

  async #send({ method, args: promisedArgs, signal }: Pending): Promise<void> {
    const args = await promisedArgs;
    signal?.throwIfAborted();
    if (this.#end) return;
    const transfer = method === 'call' ? buffersOf(args[1] as TensorData[]) : [];
    this.#port.post({ type: 'request', method, args, token: signal && this.#cancelSwitch.arm() }, transfer);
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
    this.#cancelSwitch.close();
    for (const pending of [this.#running, ...this.#waiting]) pending?.reject(this.#end);
    this.#waiting.clear();
    this.#running = undefined;
  }
}
