// The types that models in this thread and models in a worker share.
import type { DataOf, DataType, TypedArray } from '../tensor/data-type.js';
import type { Nested } from '../tensor/shape.js';
import type { Scalar, Tensor } from '../tensor/tensor.js';

/** What an input of this dtype takes: a tensor, a typed array if the signature settles its shape, or plain values. */
export type Input<D extends DataType = DataType> =
  | Tensor<D>
  | (D extends 'string'
      ? Nested<string>
      : | DataOf[D]
        | (D extends 'uint8' ? Uint8ClampedArray : never)
        | Nested<Exclude<Scalar, string> | readonly TypedArray[]>);

/** The inputs and outputs of one signature by name, for the type checker. */
export interface SignatureTypes {
  inputs: object;
  outputs: object;
}

export interface AnySignature {
  inputs: Readonly<Record<string, Input>>;
  outputs: Record<string, Tensor>;
}

/** The signatures of a model by key, for the type checker: `loadModel<{ serving_default: { inputs, outputs } }>()`. */
export type ModelTypes<S> = { [K in keyof S]: SignatureTypes };
export type AnyModel = Record<string, AnySignature>;
export type DefaultSignature<S extends ModelTypes<S>> = S['serving_default' extends keyof S
  ? 'serving_default'
  : keyof S];

export interface CallOptions {
  /** Stops the call with a `limit` error once it has run this long. Checked between ops. */
  timeoutMs?: number;
}

export type ModelFormat = 'saved-model' | 'graph-def' | 'tfjs' | 'tflite';

/** The ops of one signature and of the initialisers, as the file has them. */
export interface SignatureOps {
  readonly key: string;
  /** How many nodes have each op. */
  readonly counts: ReadonlyMap<string, number>;
  /** The ops that sigrun lacks. The signature runs only if there are none. */
  readonly missing: readonly string[];
}

export interface Inspection {
  readonly format: ModelFormat;
  /** Every tag set in the file. Only SavedModels have them. */
  readonly tagSets: readonly (readonly string[])[];
  /** The size of the files that were loaded. */
  readonly fileBytes: number;
  /** The memory that the model's tensors take now. */
  readonly memoryBytes: number;
  readonly ops: readonly SignatureOps[];
}

export interface StepProfile {
  /** The node of the graph. */
  readonly name: string;
  readonly op: string;
  /** The type of the first output, as `float32[1, 10]`. */
  readonly output: string;
  /** More than 1 inside a loop. */
  readonly runs: number;
  /** Over all runs. A loop or a branch does not count the steps inside it. */
  readonly milliseconds: number;
  /** Of the time of all steps, from 0 to 1. */
  readonly share: number;
  readonly multiplyAdds: number;
  /** The step's rate of multiply-adds over `peakMultiplyAddsPerSecond`. */
  readonly shareOfPeak: number;
}

/** One call, step by step. */
export interface Profile {
  readonly steps: readonly StepProfile[];
  readonly milliseconds: number;
  /** The memory for intermediate tensors. */
  readonly arenaBytes: number;
  /** All the model's tensors, weights and arena included, after the call and at their most during it. */
  readonly modelBytes: number;
  readonly peakBytes: number;
  /** What one thread can do in this JavaScript engine at best, as measured. */
  readonly peakMultiplyAddsPerSecond: number;
}
