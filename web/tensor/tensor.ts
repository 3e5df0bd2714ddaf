import { describeValue, invalidArgument } from '../errors.js';
import {
  dataTypeOf,
  DataType,
  isDataType,
  isFloating,
  type DataOf,
  type DataTypeOf,
  type NumericArray,
  type NumericType,
  type TypedArray,
} from './data-type.js';
import { readImage, type ImageOptions, type ImageSource, type ImageType } from './image.js';
import { dequantize, toNumericArray, type Quantization } from './numbers.js';
import { checkedShape, flatten, nest, type Nested, type Shape } from './shape.js';
import {
  checkedCharset,
  decodeStrings,
  encodeStrings,
  packBytes,
  splitBytes,
  type Charset,
  type PackedStrings,
} from './strings.js';

export type Scalar = number | bigint | boolean | string;

/** What `toArray()` gives for each element. */
export type ScalarOf<D extends DataType> = D extends 'string'
  ? string
  : D extends 'bool'
    ? boolean
    : D extends 'int64' | 'uint64'
      ? bigint
      : number;

/** A tensor as plain data, the form in which it reaches WebAssembly and workers. */
export type TensorData =
  | { readonly dtype: NumericType; readonly shape: Shape; readonly elements: NumericArray }
  | { readonly dtype: 'string'; readonly shape: Shape; readonly elements: PackedStrings };

/** An n-dimensional array in JavaScript memory. It is never freed by hand, and no model changes it. */
export abstract class Tensor<D extends DataType = DataType> {
  declare readonly dtype: D;
  declare readonly shape: Shape;
  /** The elements, flat and in row-major order. */
  abstract readonly data: DataOf[D];
  /** Set on the quantised outputs of a model. */
  declare readonly quantization?: Quantization;

  protected constructor(dtype: D, shape: Shape) {
    this.dtype = dtype;
    this.shape = shape;
  }

  /**
   * Makes a tensor of a typed array, which is not copied, or of nested arrays or a scalar.
   * @param shape Default: that of the nested arrays.
   * @param dtype Default: the typed array's; float32 for numbers, int64 for bigints.
   */
  static of<A extends TypedArray>(data: A, shape?: Shape): Tensor<DataTypeOf<A>>;
  static of(data: Nested<number>, shape?: Shape): Tensor<'float32'>;
  static of(data: Nested<string>, shape?: Shape, dtype?: 'string'): TString;
  static of<D extends DataType = DataType>(data: Nested<Scalar | TypedArray>, shape?: Shape, dtype?: D): Tensor<D>;
  static of(data: unknown, shape?: Shape, dtype?: DataType): Tensor {
    if (dtype !== undefined && !isDataType(dtype)) {
      throw invalidArgument(`unknown dtype ${describeValue(dtype)}; use one of ${Object.values(DataType).join(', ')}`);
    }
    return toTensor(convertValues(data, shape, dtype));
  }

  /** Makes an RGB tensor of shape `[1, height, width, 3]`. */
  static fromImage<D extends ImageType = 'float32'>(source: ImageSource, options?: ImageOptions<D>): Tensor<D> {
    return toTensor(readImage(source, options ?? {})) as Tensor<D>;
  }

  /** The elements as nested arrays, or the only one of a scalar. */
  toArray(): Nested<ScalarOf<D>> {
    const { data, dtype } = this;
    return nest((index) => (dtype === 'bool' ? data[index] !== 0 : data[index]) as ScalarOf<D>, this.shape);
  }

  /** The real values of a quantised output. A float32 tensor is returned as it is. */
  dequantize(): Tensor<'float32'> {
    if (this.dtype === 'float32') return this as Tensor<'float32'>;
    if (!this.quantization) throw invalidArgument(`this ${this.dtype} tensor is not quantised`);
    return new NumericTensor('float32', this.shape, dequantize(this.data as NumericArray, this.quantization));
  }
}

class NumericTensor<D extends NumericType> extends Tensor<D> {
  declare readonly data: DataOf[D];
  declare readonly quantization?: Quantization;

  constructor(dtype: D, shape: Shape, data: DataOf[D], quantization?: Quantization) {
    super(dtype, shape);
    this.data = data;
    if (quantization) this.quantization = quantization;
  }
}

/** A tensor of immutable byte strings of any length and content. */
export class TString extends Tensor<'string'> {
  /** @internal */
  readonly packed: PackedStrings;
  readonly #charset: Charset;
  #decoded?: string[];

  /** @internal */
  constructor(shape: Shape, packed: PackedStrings, charset: Charset = 'UTF-8') {
    super('string', shape);
    this.packed = packed;
    this.#charset = charset;
  }

  static scalarOf(text: string): TString {
    return TString.tensorOf([], [text]);
  }

  static vectorOf(...strings: string[]): TString {
    return TString.tensorOf([strings.length], strings);
  }

  /** Encodes strings, in UTF-8 unless a charset is named. A character that the charset lacks is an error. */
  static tensorOf(nested: Nested<string>): TString;
  static tensorOf(shapeOrCharset: Shape | Charset, strings: Nested<string>): TString;
  static tensorOf(charset: Charset, shape: Shape, strings: Nested<string>): TString;
  static tensorOf(...args: unknown[]): TString {
    const charset = args.length > 1 && typeof args[0] === 'string' ? checkedCharset(args.shift()) : 'UTF-8';
    const { values, shape } = flattenArguments(args);
    return new TString(shape, encodeStrings(values, charset), charset);
  }

  /** Copies raw byte strings. */
  static tensorOfBytes(nested: Nested<Uint8Array>): TString;
  static tensorOfBytes(shape: Shape, arrays: Nested<Uint8Array>): TString;
  static tensorOfBytes(...args: unknown[]): TString {
    const { values, shape } = flattenArguments(args);
    return new TString(shape, packBytes(values));
  }

  /** The strings, decoded on first use. Bytes that are invalid in the charset become U+FFFD. */
  get data(): string[] {
    return (this.#decoded ??= decodeStrings(this.packed, this.#charset));
  }

  /** A copy of each element's bytes, flat and in row-major order. */
  asBytes(): Uint8Array[] {
    return splitBytes(this.packed).map((bytes) => bytes.slice());
  }

  /** The same bytes, decoded in another charset. */
  using(charset: Charset): TString {
    return new TString(this.shape, this.packed, checkedCharset(charset));
  }

  toJSON(): { dtype: 'string'; shape: Shape; data: string[] } {
    return { dtype: this.dtype, shape: this.shape, data: this.data };
  }
}

/** Reads `(nested)` or `(shape, elements)`. */
function flattenArguments(args: unknown[]): { values: ArrayLike<unknown>; shape: Shape } {
  const { values, shape } = flatten(args.at(-1));
  return { values, shape: args.length > 1 ? checkedShape(args[0], values.length) : shape };
}

function isRow(value: unknown): boolean {
  return Array.isArray(value) || dataTypeOf(value) !== undefined;
}

function naturalType(value: unknown): DataType {
  if (typeof value === 'string') return 'string';
  if (typeof value === 'boolean') return 'bool';
  return typeof value === 'bigint' ? 'int64' : 'float32';
}

/** Converts a typed array, nested arrays or a scalar. A typed array that has the dtype already is not copied. */
export function convertValues(data: unknown, wantedShape?: Shape, wantedType?: DataType): TensorData {
  const { values, shape: ownShape } = flatten(data, isRow);
  const shape = wantedShape ? checkedShape(wantedShape, values.length) : ownShape;
  const arrayType = dataTypeOf(values);
  const dtype = wantedType ?? arrayType ?? naturalType(values[0]);
  if (dtype === 'string') return { dtype, shape, elements: encodeStrings(values, 'UTF-8') };
  if (!arrayType || !holds(arrayType, dtype)) return { dtype, shape, elements: toNumericArray(values, dtype) };
  const array = values as TypedArray;
  const isClamped = array[Symbol.toStringTag] === 'Uint8ClampedArray';
  const elements = isClamped ? new Uint8Array(array.buffer, array.byteOffset, array.length) : (array as NumericArray);
  return { dtype, shape, elements };
}

/** Whether typed arrays of `arrayType` are the `data` of tensors of `dtype`. */
export function holds(arrayType: NumericType, dtype: string): boolean {
  return arrayType === dtype || (arrayType === 'uint8' && dtype === 'bool');
}

export function toTensor(data: TensorData, quantization?: Quantization): Tensor {
  if (data.dtype === 'string') return new TString(data.shape, data.elements);
  return new NumericTensor(data.dtype, data.shape, data.elements, isFloating(data.dtype) ? undefined : quantization);
}

export function toTensorData(tensor: Tensor): TensorData {
  if (tensor instanceof TString) return { dtype: 'string', shape: tensor.shape, elements: tensor.packed };
  return { dtype: tensor.dtype as NumericType, shape: tensor.shape, elements: tensor.data as NumericArray };
}
