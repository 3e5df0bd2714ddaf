// A model that runs in a worker: the API of model.ts, with promises.
import type { ModelSummary } from '../engine/bindings.js';
import { readAttachedFiles } from '../files/archive.js';
import { checkOption } from '../options.js';
import { Signature, type SignatureData } from '../signature.js';
import { ARRAY_CLASSES } from '../tensor/data-type.js';
import type { Tensor, TensorData } from '../tensor/tensor.js';
import type { WorkerClient } from '../worker/client.js';
import type { Requests } from '../worker/protocol.js';
import { CallConvention } from './call-convention.js';
import { ModelBase, timeoutOf } from './model-base.js';
import type {
  AnyModel,
  AnySignature,
  CallOptions,
  DefaultSignature,
  Input,
  Inspection,
  ModelTypes,
  Profile,
  SignatureTypes,
} from './types.js';

export interface WorkerCallOptions extends CallOptions {
  /** Rejects the call with the signal's reason. */
  signal?: AbortSignal;
}

/** A copy to transfer, taken at once, so that the caller may reuse its array while the call waits for its turn. */
function snapshot(tensor: TensorData): TensorData {
  if (tensor.dtype === 'string') {
    return { ...tensor, elements: { ends: tensor.elements.ends.slice(), bytes: tensor.elements.bytes.slice() } };
  }
  // Not slice(), which on a Node Buffer makes a view.
  const elements = new ARRAY_CLASSES[tensor.dtype](tensor.elements.length);
  elements.set(tensor.elements as never);
  return { ...tensor, elements };
}

/** One signature of a model in a worker. It keeps the model from being garbage collected. */
export class WorkerFunction<T extends SignatureTypes = AnySignature> {
  /** Resolves once the function is compiled. If that fails, as for missing ops, each call rejects in the same way. */
  readonly ready: Promise<void>;
  readonly #owner: ModelBase<unknown>;
  readonly #client: WorkerClient;
  readonly #id: Promise<number>;
  #signature: Signature;
  /** Of a built signature, it is known only once the worker has described that. */
  #convention?: CallConvention;

  /** @internal */
  constructor(owner: ModelBase<unknown>, client: WorkerClient, data: SignatureData, isSaved: boolean) {
    this.#owner = owner;
    this.#client = client;
    this.#signature = new Signature(data);
    if (isSaved) this.#convention = new CallConvention(data);
    this.#id = client.request('compile', [isSaved ? data.key : data]).then(({ id, signature }) => {
      this.#signature = new Signature(signature);
      this.#convention = new CallConvention(signature);
      return id;
    });
    this.ready = this.#id.then(() => undefined);
    this.ready.catch(() => undefined);
  }

  /** The dtypes and shapes of a built signature are filled in once the function is `ready`. */
  get signature(): Signature {
    return this.#signature;
  }

  /** Runs a signature that has one input and one output. */
  call(input: Input, options?: WorkerCallOptions): Promise<Tensor>;
  /** Runs the signature on inputs by name, and gives its outputs by name. Calls run one after the other. */
  call(inputs?: T['inputs'], options?: WorkerCallOptions): Promise<T['outputs']>;
  async call(argument?: unknown, options?: WorkerCallOptions): Promise<unknown> {
    const signal = options?.signal;
    // The core looks for a cancellation only where it checks a timeout.
    const timeoutMs = timeoutOf(options) || (signal ? Infinity : 0);
    checkOption('signal', signal);
    const args = this.#withInputs(argument, (id, inputs): Parameters<Requests['call']> => [id, inputs, timeoutMs]);
    const outputs = await this.#owner.keepDuring(this.#client.request('call', args, signal));
    return (this.#convention as CallConvention).toResult(outputs, argument);
  }

  /** Runs the signature, and tells where the time and the memory went. */
  async profile(inputs?: T['inputs'] | Input): Promise<Profile> {
    const args = this.#withInputs(inputs, (...both) => both);
    return this.#owner.keepDuring(this.#client.request('profile', args));
  }

  #withInputs<R>(argument: unknown, use: (id: number, inputs: TensorData[]) => R): Promise<R> {
    this.#owner.checkOpen();
    const convert = (): TensorData[] | undefined => this.#convention?.toInputs(argument).map(snapshot);
    const inputs = convert();
    return this.#id.then((id) => use(id, inputs ?? (convert() as TensorData[])));
  }
}

/** A model in a worker of its own. `close()` ends the worker, and rejects the calls under way. */
export class WorkerModel<S extends ModelTypes<S> = AnyModel> extends ModelBase<WorkerFunction<SignatureTypes>> {
  readonly #client: WorkerClient;

  /** @internal */
  constructor(summary: ModelSummary, client: WorkerClient) {
    super(summary, client);
    this.#client = client;
  }

  /** The only signature, else `serving_default`. */
  function(): WorkerFunction<DefaultSignature<S>>;
  function<K extends keyof S & string>(key: K): WorkerFunction<S[K]>;
  /** A built signature feeds and fetches any tensors of the graph. */
  function(signature?: Signature | (keyof S & string)): WorkerFunction;
  function(target?: string | Signature): WorkerFunction<SignatureTypes> {
    return this.functionOf(target);
  }

  /** Calls the default function, where it has one input and one output. */
  call(input: Input, options?: WorkerCallOptions): Promise<Tensor>;
  /** Calls the default function. */
  call(inputs?: DefaultSignature<S>['inputs'], options?: WorkerCallOptions): Promise<DefaultSignature<S>['outputs']>;
  async call(argument?: Input | object, options?: WorkerCallOptions): Promise<unknown> {
    return this.functionOf(undefined).call(argument as object, options);
  }

  /** The format, the size and the ops. It works even if no signature can run. */
  inspect(): Promise<Inspection> {
    return this.keepDuring(this.#client.request('inspect', []));
  }

  /** The files that are appended to a `.tflite`, such as labels, by name. */
  async attachedFiles(): Promise<Map<string, Uint8Array>> {
    return readAttachedFiles(await this.keepDuring(this.#client.request('attachedArchive', [])));
  }

  /** @internal */
  protected compile(signature: SignatureData, isSaved: boolean): WorkerFunction<SignatureTypes> {
    return new WorkerFunction(this, this.#client, signature, isSaved);
  }
}
