import { describeValue, invalidArgument } from './errors.js';
import type { DataType } from './tensor/data-type.js';
import type { Shape } from './tensor/shape.js';

/** One input or output of a signature. */
export interface TensorDescription {
  /** `null` if the file does not say. Tensors of the last four types cannot pass to or from JavaScript. */
  readonly dtype: DataType | 'complex64' | 'complex128' | 'resource' | 'variant' | null;
  /** An unknown dimension is -1, and an unknown rank `null`. */
  readonly shape: Shape | null;
  /** The tensor of the graph, such as `dense/BiasAdd:0`. */
  readonly name: string;
  /** Only on a quantised tensor, where real = scale × (stored − zeroPoint). */
  readonly scale?: number;
  readonly zeroPoint?: number;
}

export interface TensorInfo extends TensorDescription {
  readonly key: string;
}

/** A signature as plain data, the form in which it reaches WebAssembly and workers. */
export interface SignatureData {
  readonly key: string;
  readonly methodName: string;
  readonly inputs: readonly TensorInfo[];
  readonly outputs: readonly TensorInfo[];
}

function byKey(tensors: readonly TensorInfo[]): Map<string, TensorDescription> {
  return new Map(tensors.map(({ key, ...tensor }) => [key, { ...tensor, shape: tensor.shape && [...tensor.shape] }]));
}

function formatSection(title: string, tensors: readonly TensorInfo[]): string {
  const lines = tensors.map(({ key, dtype, shape }) => {
    const typeName = dtype === 'float32' ? 'float' : dtype === 'float64' ? 'double' : (dtype ?? 'invalid');
    return `\t\t"${key}": dtype=DT_${typeName.toUpperCase()}, shape=${shape ? `(${shape.join(', ')})` : 'unknown_rank'}\n`;
  });
  return lines.length ? `\t${title}:\n${lines.join('')}` : '';
}

/** The named inputs and outputs of one way to call a model. */
export class Signature {
  static readonly DEFAULT_KEY = 'serving_default';

  /** @internal */
  readonly data: SignatureData;

  /** @internal */
  constructor(data: SignatureData) {
    this.data = data;
  }

  /** Starts a signature that feeds and fetches any tensors of a graph. */
  static builder(): SignatureBuilder {
    return new SignatureBuilder();
  }

  key(): string {
    return this.data.key;
  }

  methodName(): string | null {
    return this.data.methodName || null;
  }

  inputNames(): ReadonlySet<string> {
    return new Set(this.data.inputs.map(({ key }) => key));
  }

  outputNames(): ReadonlySet<string> {
    return new Set(this.data.outputs.map(({ key }) => key));
  }

  getInputs(): ReadonlyMap<string, TensorDescription> {
    return byKey(this.data.inputs);
  }

  getOutputs(): ReadonlyMap<string, TensorDescription> {
    return byKey(this.data.outputs);
  }

  toString(): string {
    const { key, methodName, inputs, outputs } = this.data;
    const method = methodName && `\tMethod: "${methodName}"\n`;
    return `Signature for "${key}":\n${method}${formatSection('Inputs', inputs)}${formatSection('Outputs', outputs)}`;
  }
}

function checkedName(role: string, name: unknown): string {
  if (typeof name === 'string' && name) return name;
  throw invalidArgument(`${role} must be a string that is not empty, not ${describeValue(name)}`);
}

function addTensor(tensors: Map<string, TensorInfo>, side: string, key: string, name: string): void {
  if (tensors.has(checkedName(`the name of an ${side}`, key))) {
    throw invalidArgument(`the signature already has an ${side} "${key}"`);
  }
  tensors.set(key, { key, name: checkedName(`the tensor of ${side} "${key}"`, name), dtype: null, shape: null });
}

export class SignatureBuilder {
  #key: string = Signature.DEFAULT_KEY;
  #methodName = '';
  readonly #inputs = new Map<string, TensorInfo>();
  readonly #outputs = new Map<string, TensorInfo>();

  key(key: string): this {
    this.#key = checkedName('the key of a signature', key);
    return this;
  }

  methodName(methodName: string | null): this {
    this.#methodName = methodName ? checkedName('a method name', methodName) : '';
    return this;
  }

  /** @param tensor The tensor of the graph to feed, as `node:0`. */
  input(name: string, tensor: string): this {
    addTensor(this.#inputs, 'input', name, tensor);
    return this;
  }

  /** @param tensor The tensor of the graph to fetch, as `node:0`. */
  output(name: string, tensor: string): this {
    addTensor(this.#outputs, 'output', name, tensor);
    return this;
  }

  build(): Signature {
    const [inputs, outputs] = [[...this.#inputs.values()], [...this.#outputs.values()]];
    return new Signature({ key: this.#key, methodName: this.#methodName, inputs, outputs });
  }
}
