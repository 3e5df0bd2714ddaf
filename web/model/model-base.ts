/// <reference lib="esnext.disposable" preserve="true" />
import type { ModelSummary } from '../engine/bindings.js';
import { closedError, describeValue, invalidArgument, listNames, SigrunError } from '../errors.js';
import { Signature, type SignatureData } from '../signature.js';
import { closeNow, closeWhenCollected, type Backend } from './collection.js';
import type { CallOptions } from './types.js';

/** The models whose requests are under way. */
const busy = new Map<Promise<unknown>, object>();

/** The timeout as the core takes it, where 0 means none. */
export function timeoutOf(options: CallOptions | undefined): number {
  const timeoutMs = options?.timeoutMs;
  if (timeoutMs === undefined || timeoutMs === Infinity) return 0;
  if (typeof timeoutMs === 'number' && timeoutMs > 0) return timeoutMs;
  throw invalidArgument(`timeoutMs must be a positive number, not ${describeValue(timeoutMs)}`);
}

/** What a model in this thread and one in a worker have in common. `F` is the class of their functions. */
export abstract class ModelBase<F> {
  /** How many threads run the large ops. */
  readonly threads: number;
  readonly #summary: ModelSummary;
  readonly #signatures: readonly Signature[];
  readonly #backend: Backend;
  readonly #savedFunctions = new Map<string, F>();
  /** So that building the same signature again compiles nothing. */
  readonly #functionsByContent = new Map<string, F>();
  #isClosed = false;

  /** @internal */
  constructor(summary: ModelSummary, backend: Backend) {
    this.threads = summary.threads;
    this.#summary = summary;
    this.#signatures = summary.signatures.map((data) => new Signature(data));
    this.#backend = backend;
    closeWhenCollected(this, backend, summary.memoryBytes);
  }

  signatures(): Signature[] {
    this.checkOpen();
    return [...this.#signatures];
  }

  /** Frees the model now, and not when it is garbage collected. Tensors that it returned stay valid. */
  close(): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    closeNow(this, this.#backend);
  }

  [Symbol.dispose](): void {
    this.close();
  }

  /** @internal */
  checkOpen(): void {
    if (this.#isClosed) throw closedError();
  }

  /** @internal Keeps the model from being collected, and so closed, while a request that nothing else holds runs. */
  async keepDuring<T>(request: Promise<T>): Promise<T> {
    busy.set(request, this);
    try {
      return await request;
    } finally {
      busy.delete(request);
    }
  }

  /** @internal */
  protected abstract compile(signature: SignatureData, isSaved: boolean): F;

  /** @internal */
  protected functionOf(target: string | Signature | undefined): F {
    this.checkOpen();
    const wanted = target ?? this.#summary.defaultKey;
    if (typeof wanted === 'string') return this.#savedFunctions.get(wanted) ?? this.#compileSaved(wanted);
    if (!(wanted instanceof Signature)) {
      throw invalidArgument(`function() takes a key or a Signature, not ${describeValue(wanted)}`);
    }
    const content = JSON.stringify(wanted.data);
    let compiled = this.#functionsByContent.get(content);
    if (!compiled) {
      const isSaved = this.#summary.signatures.some((saved) => JSON.stringify(saved) === content);
      compiled = isSaved ? this.functionOf(wanted.key()) : this.compile(wanted.data, false);
      this.#functionsByContent.set(content, compiled);
    }
    return compiled;
  }

  #compileSaved(key: string): F {
    const { signatures } = this.#summary;
    const signature = signatures.find((candidate) => candidate.key === key);
    if (!signature) {
      const keys = listNames(signatures.map((candidate) => candidate.key));
      throw new SigrunError(
        'not-found',
        `the model has no signature "${key}"; it has ${keys}. Pass model.function() a key or a built Signature.`,
      );
    }
    const compiled = this.compile(signature, true);
    this.#savedFunctions.set(key, compiled);
    return compiled;
  }
}
