/** The element types of tensors, under the names of TensorFlow's Java API. */
export const DataType = {
  FLOAT: 'float32',
  DOUBLE: 'float64',
  INT8: 'int8',
  INT16: 'int16',
  INT32: 'int32',
  INT64: 'int64',
  UINT8: 'uint8',
  UINT16: 'uint16',
  UINT32: 'uint32',
  UINT64: 'uint64',
  BOOL: 'bool',
  STRING: 'string',
} as const;

export type DataType = (typeof DataType)[keyof typeof DataType];
export type NumericType = Exclude<DataType, 'string'>;

/** What `tensor.data` is for each dtype. */
export interface DataOf {
  float32: Float32Array;
  float64: Float64Array;
  int8: Int8Array;
  int16: Int16Array;
  int32: Int32Array;
  int64: BigInt64Array;
  uint8: Uint8Array;
  uint16: Uint16Array;
  uint32: Uint32Array;
  uint64: BigUint64Array;
  bool: Uint8Array;
  string: string[];
}

export type NumericArray = DataOf[NumericType];
export type TypedArray = NumericArray | Uint8ClampedArray;

/** The dtype that a typed array has unless another is named. */
export type DataTypeOf<A extends TypedArray> = A extends Uint8ClampedArray
  ? 'uint8'
  : { [D in Exclude<NumericType, 'bool'>]: A extends DataOf[D] ? D : never }[Exclude<NumericType, 'bool'>];

interface NumericArrayClass {
  readonly name: string;
  readonly BYTES_PER_ELEMENT: number;
  new (length: number): NumericArray;
  new (buffer: ArrayBufferLike, byteOffset?: number, length?: number): NumericArray;
}

export const ARRAY_CLASSES: Readonly<Record<NumericType, NumericArrayClass>> = {
  float32: Float32Array,
  float64: Float64Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
  bool: Uint8Array,
};

const DTYPE_BY_CLASS_NAME = new Map<string, NumericType>([
  ...(Object.keys(ARRAY_CLASSES) as NumericType[]).map((dtype) => [ARRAY_CLASSES[dtype].name, dtype] as const),
  ['Uint8Array', 'uint8'],
  ['Uint8ClampedArray', 'uint8'],
]);

export function isDataType(name: unknown): name is DataType {
  return name === 'string' || (typeof name === 'string' && Object.hasOwn(ARRAY_CLASSES, name));
}

export function isFloating(dtype: string): boolean {
  return dtype === 'float32' || dtype === 'float64';
}

/** The dtype of a typed array, also of one from another realm; undefined for anything else. */
export function dataTypeOf(value: unknown): NumericType | undefined {
  return ArrayBuffer.isView(value) ? DTYPE_BY_CLASS_NAME.get((value as TypedArray)[Symbol.toStringTag]) : undefined;
}
