// Between the arguments and results of call() and the ordered tensors of a signature.
import { invalidArgument, listNames, SigrunError, toSigrunError } from '../errors.js';
import type { SignatureData, TensorInfo } from '../signature.js';
import { dataTypeOf, isDataType, isFloating, type NumericArray, type NumericType } from '../tensor/data-type.js';
import { quantize, type Quantization } from '../tensor/numbers.js';
import { checkShape, elementCount, formatShape, type Shape } from '../tensor/shape.js';
import { convertValues, holds, Tensor, toTensor, toTensorData, type TensorData } from '../tensor/tensor.js';

function quantizationOf({ scale, zeroPoint = 0 }: TensorInfo): Quantization | undefined {
  return scale === undefined ? undefined : { scale, zeroPoint };
}

/** The only shape that a declared one allows for this many elements. */
function settleShape(declared: Shape | null, count: number): Shape {
  const unknownAxis = declared?.indexOf(-1) ?? -1;
  if (!declared || declared.lastIndexOf(-1) !== unknownAxis) {
    const known = declared ? `the shape ${formatShape(declared)}` : 'an unknown rank';
    throw invalidArgument(`${known} does not settle that of a typed array; pass Tensor.of(data, shape)`);
  }
  const shape = declared.slice();
  if (unknownAxis >= 0) shape[unknownAxis] = Math.floor(count / (-elementCount(declared) || 1));
  if (elementCount(shape) !== count) {
    throw invalidArgument(`${count} elements do not fill the shape ${formatShape(declared)}`);
  }
  checkShape(shape, count);
  return shape;
}

/** The core checks the dtypes and shapes of what this gives. */
function convertInput(value: unknown, { dtype, shape }: TensorInfo): TensorData {
  if (value instanceof Tensor) {
    const data = toTensorData(value as Tensor);
    // Since the tensor was made, its buffer may have been transferred or its shape written to.
    checkShape(data.shape, data.dtype === 'string' ? data.elements.ends.length : data.elements.length);
    return data;
  }
  const arrayType = dataTypeOf(value);
  if (!arrayType) return convertValues(value, undefined, isDataType(dtype) ? dtype : undefined);
  if (dtype === 'string') throw invalidArgument('it takes strings; pass bytes as TString.tensorOfBytes(shape, arrays)');
  const elements = value as NumericArray;
  const heldType = dtype && holds(arrayType, dtype) ? (dtype as NumericType) : arrayType;
  return { dtype: heldType, shape: settleShape(shape, elements.length), elements };
}

function toInput(value: unknown, info: TensorInfo): TensorData {
  try {
    const data = convertInput(value, info);
    const quantization = quantizationOf(info);
    if (!quantization || !isFloating(data.dtype) || data.dtype === info.dtype) return data;
    const dtype = info.dtype as NumericType;
    return { dtype, shape: data.shape, elements: quantize(data.elements as Float32Array, dtype, quantization) };
  } catch (error) {
    const { code, message } = toSigrunError(error, 'invalid-argument', 'could not convert it');
    const hint = info.scale === undefined ? '' : ' (it is quantised, and takes real values as a Float32Array)';
    throw new SigrunError(code, `input "${info.key}"${hint}: ${message}`);
  }
}

/** Whether an argument of call() holds inputs by name, and is not the only input itself. */
export function isNamed(argument: unknown): argument is Readonly<Record<string, unknown>> | undefined {
  if (typeof argument !== 'object' || argument === null) return argument === undefined;
  return !(argument instanceof Tensor || Array.isArray(argument) || ArrayBuffer.isView(argument));
}

export class CallConvention {
  readonly #signature: SignatureData;
  /** Results start as copies of this, in which even `__proto__` is an own property. */
  readonly #emptyResult: Readonly<Record<string, Tensor | undefined>>;

  constructor(signature: SignatureData) {
    this.#signature = signature;
    this.#emptyResult = Object.fromEntries(signature.outputs.map(({ key }) => [key, undefined]));
  }

  toInputs(argument: unknown): TensorData[] {
    const { key, inputs, outputs } = this.#signature;
    if (!isNamed(argument)) {
      if (inputs.length === 1 && outputs.length === 1) return [toInput(argument, inputs[0])];
      throw invalidArgument(
        `signature "${key}" has not exactly one input and one output, so pass its inputs by name: ${this.#inputNames()}`,
      );
    }
    const named = argument ?? {};
    if (Object.keys(named).length !== inputs.length) throw this.#wrongNames(named);
    return inputs.map((info) => {
      if (!Object.hasOwn(named, info.key)) throw this.#wrongNames(named);
      return toInput(named[info.key], info);
    });
  }

  /** Outputs come by name if the inputs did. */
  toResult(tensors: readonly TensorData[], argument: unknown): Tensor | Record<string, Tensor> {
    const { outputs } = this.#signature;
    if (!isNamed(argument)) return toTensor(tensors[0], quantizationOf(outputs[0]));
    const result = { ...this.#emptyResult };
    for (let index = 0; index < outputs.length; index++) {
      result[outputs[index].key] = toTensor(tensors[index], quantizationOf(outputs[index]));
    }
    return result as Record<string, Tensor>;
  }

  #inputNames(): string {
    return listNames(this.#signature.inputs.map(({ key }) => key));
  }

  #wrongNames(named: object): SigrunError {
    const keys = new Set(this.#signature.inputs.map(({ key }) => key));
    const unknown = Object.keys(named).filter((name) => !keys.has(name));
    const missing = [...keys].filter((key) => !Object.hasOwn(named, key));
    const faults = [
      ...(unknown.length ? [`unknown input ${listNames(unknown)}`] : []),
      ...(missing.length ? [`missing input ${listNames(missing)}`] : []),
    ];
    return invalidArgument(`${faults.join(' and ')}; signature "${this.#signature.key}" takes ${this.#inputNames()}`);
  }
}
