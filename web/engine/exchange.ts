// Copies tensors into and out of the heap. The other half is bindings/tensor_list.h.
import { SigrunError } from '../errors.js';
import type { TensorInfo } from '../signature.js';
import { ARRAY_CLASSES, type DataType, type NumericArray, type NumericType } from '../tensor/data-type.js';
import { elementCount, MAX_RANK } from '../tensor/shape.js';
import type { TensorData } from '../tensor/tensor.js';
import type { Bindings, FunctionHandle, TensorListHandle } from './bindings.js';

/** The 32-bit words of a TensorList::Header. */
const DTYPE = 0;
const ADDRESS = 1;
const BYTE_SIZE = 2;
const RANK = 3;
const DIMS = 4;
const HEADER_WORDS = DIMS + MAX_RANK;

/** As in src/core/data_type.h. */
const DTYPE_NUMBERS: Readonly<Record<DataType, number>> = {
  float32: 1,
  float64: 2,
  int32: 3,
  uint8: 4,
  int16: 5,
  int8: 6,
  string: 7,
  int64: 9,
  bool: 10,
  uint16: 17,
  uint32: 22,
  uint64: 23,
};
const DTYPES = new Map(Object.entries(DTYPE_NUMBERS).map(([dtype, number]) => [number, dtype as DataType]));

export class Exchange {
  readonly list: TensorListHandle;
  readonly #memory: WebAssembly.Memory;
  readonly #check: <T>(result: T) => T;
  #capacity = 0;
  #firstHeader = 0;
  /** Views of the whole heap, indexed by element. They go stale whenever it grows, so #refresh() follows each call. */
  #views!: Record<NumericType, NumericArray> & { uint8: Uint8Array; uint32: Uint32Array };
  #buffer?: ArrayBufferLike;

  constructor(bindings: Bindings, check: <T>(result: T) => T) {
    this.list = new bindings.TensorList();
    this.#memory = bindings.wasmMemory;
    this.#check = check;
  }

  /** Makes room for the inputs or the outputs of a function. */
  reserve(count: number): void {
    if (count <= this.#capacity) return;
    this.#firstHeader = this.#check(this.list.reserve(count)) / 4;
    this.#capacity = count;
  }

  write(target: FunctionHandle, tensors: readonly TensorData[]): void {
    let words = this.#refresh();
    let header = this.#firstHeader;
    for (const tensor of tensors) {
      const { shape } = tensor;
      words[header + DTYPE] = DTYPE_NUMBERS[tensor.dtype];
      words[header + RANK] = shape.length;
      for (let axis = 0; axis < shape.length; axis++) words[header + DIMS + axis] = shape[axis];
      if (tensor.dtype === 'string') {
        // A size that does not fit must not wrap around to one that the core accepts.
        words[header + BYTE_SIZE] = Math.min(
          tensor.elements.ends.byteLength + tensor.elements.bytes.length,
          2 ** 32 - 1,
        );
      }
      header += HEADER_WORDS;
    }

    this.#check(target.allocateInputs(this.list));
    words = this.#refresh();
    header = this.#firstHeader;
    for (const tensor of tensors) {
      const address = words[header + ADDRESS];
      if (tensor.dtype === 'string') {
        words.set(tensor.elements.ends, address / 4);
        this.#views.uint8.set(tensor.elements.bytes, address + tensor.elements.ends.byteLength);
      } else {
        const view = this.#views[tensor.dtype];
        view.set(tensor.elements as never, address / view.BYTES_PER_ELEMENT);
      }
      header += HEADER_WORDS;
    }
  }

  read(outputs: readonly TensorInfo[]): TensorData[] {
    const words = this.#refresh();
    return outputs.map(({ key, dtype: declared }, index): TensorData => {
      const header = this.#firstHeader + index * HEADER_WORDS;
      const dtype = DTYPES.get(words[header + DTYPE]);
      if (!dtype) {
        throw new SigrunError('unsupported-op', `output "${key}" has a dtype that JavaScript lacks (${declared})`);
      }
      const shape: number[] = [];
      for (let axis = 0; axis < words[header + RANK]; axis++) shape.push(words[header + DIMS + axis]);
      const count = elementCount(shape);
      const address = words[header + ADDRESS];
      if (dtype !== 'string') {
        const view = this.#views[dtype];
        const first = address / view.BYTES_PER_ELEMENT;
        return { dtype, shape, elements: view.slice(first, first + count) };
      }
      const ends = words.slice(address / 4, address / 4 + count);
      const bytes = this.#views.uint8.slice(address + ends.byteLength, address + words[header + BYTE_SIZE]);
      return { dtype, shape, elements: { ends, bytes } };
    });
  }

  #refresh(): Uint32Array {
    const { buffer } = this.#memory;
    if (buffer !== this.#buffer) {
      this.#buffer = buffer;
      const views = Object.entries(ARRAY_CLASSES).map(([dtype, View]) => [dtype, new View(buffer)] as const);
      this.#views = Object.fromEntries(views) as never;
    }
    return this.#views.uint32;
  }
}
