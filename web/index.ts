export { SigrunError, type ErrorCode } from './errors.js';
export type { Progress } from './files/progress.js';
export type { FileContents, ModelSource } from './files/source.js';
export { loadModel } from './load.js';
export { ConcreteFunction, Model } from './model/model.js';
export type {
  CallOptions,
  Input,
  Inspection,
  ModelFormat,
  Profile,
  SignatureOps,
  SignatureTypes,
  StepProfile,
} from './model/types.js';
export { WorkerFunction, WorkerModel, type WorkerCallOptions } from './model/worker-model.js';
export type { LoadOptions } from './options.js';
export { Signature, type SignatureBuilder, type TensorDescription } from './signature.js';
export { DataType, type DataOf, type TypedArray } from './tensor/data-type.js';
export type { ImageOptions, ImageSource } from './tensor/image.js';
export type { Quantization } from './tensor/numbers.js';
export type { Nested, Shape } from './tensor/shape.js';
export type { Charset } from './tensor/strings.js';
export { Tensor, TString, type Scalar } from './tensor/tensor.js';
