// A model that runs in the calling thread.
import type { NativeModel } from '../engine/native-model.js';
import { readAttachedFiles } from '../files/archive.js';
import { Signature, type SignatureData } from '../signature.js';
import type { Tensor } from '../tensor/tensor.js';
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

/** One signature of a model, ready to call. It keeps the model from being garbage collected. */
export class ConcreteFunction<T extends SignatureTypes = AnySignature> {
  /** With dtypes and shapes filled in. */
  readonly signature: Signature;
  readonly #owner: ModelBase<unknown>;
  readonly #native: NativeModel;
  readonly #id: number;
  readonly #convention: CallConvention;

  /** @internal */
  constructor(owner: ModelBase<unknown>, native: NativeModel, target: string | SignatureData) {
    const { id, signature } = native.compile(target);
    this.signature = new Signature(signature);
    this.#owner = owner;
    this.#native = native;
    this.#id = id;
    this.#convention = new CallConvention(signature);
  }

  /** Runs a signature that has one input and one output. */
  call(input: Input, options?: CallOptions): Tensor;
  /** Runs the signature on inputs by name, and gives its outputs by name. */
  call(inputs?: T['inputs'], options?: CallOptions): T['outputs'];
  call(argument?: unknown, options?: CallOptions): unknown {
    const outputs = this.#native.call(this.#id, this.#toInputs(argument), timeoutOf(options));
    return this.#convention.toResult(outputs, argument);
  }

  /** Runs the signature, and tells where the time and the memory went. */
  profile(inputs?: T['inputs'] | Input): Profile {
    return this.#native.profile(this.#id, this.#toInputs(inputs));
  }

  #toInputs(argument: unknown): ReturnType<CallConvention['toInputs']> {
    this.#owner.checkOpen();
    return this.#convention.toInputs(argument);
  }
}

/** A loaded model, with its variables and tables. */
export class Model<S extends ModelTypes<S> = AnyModel> extends ModelBase<ConcreteFunction<SignatureTypes>> {
  readonly #native: NativeModel;

  /** @internal */
  constructor(native: NativeModel) {
    super(native.summary, native);
    this.#native = native;
  }

  /** The only signature, else `serving_default`. Throws `unsupported-op` if it needs ops that sigrun lacks. */
  function(): ConcreteFunction<DefaultSignature<S>>;
  function<K extends keyof S & string>(key: K): ConcreteFunction<S[K]>;
  /** A built signature feeds and fetches any tensors of the graph. */
  function(signature?: Signature | (keyof S & string)): ConcreteFunction;
  function(target?: string | Signature): ConcreteFunction<SignatureTypes> {
    return this.functionOf(target);
  }

  /** Calls the default function, where it has one input and one output. */
  call(input: Input, options?: CallOptions): Tensor;
  /** Calls the default function. */
  call(inputs?: DefaultSignature<S>['inputs'], options?: CallOptions): DefaultSignature<S>['outputs'];
  call(argument?: Input | object, options?: CallOptions): unknown {
    return this.functionOf(undefined).call(argument as object, options);
  }

  /** The format, the size and the ops. It works even if no signature can run. */
  inspect(): Inspection {
    return this.#native.inspect();
  }

  /** The files that are appended to a `.tflite`, such as labels, by name. */
  async attachedFiles(): Promise<Map<string, Uint8Array>> {
    return readAttachedFiles(this.#native.attachedArchive());
  }

  /** @internal */
  protected compile(signature: SignatureData, isSaved: boolean): ConcreteFunction<SignatureTypes> {
    return new ConcreteFunction(this, this.#native, isSaved ? signature.key : signature);
  }
}
