// The requests and responses of the predict method of TensorFlow Serving's REST API.
import { isUtf8 } from 'node:buffer';
import { readFile } from 'node:fs/promises';
import { text } from 'node:stream/consumers';
import { SigrunError, TString, type ConcreteFunction, type Input, type Nested, type Tensor } from 'sigrun';
import { messageOf } from '../errors.js';
import { nest } from '../tensor/shape.js';
import { UsageError, type Job } from './command.js';
import { isObject, parseJson } from './json.js';
import { tensorType } from './terminal.js';

export interface Request {
  readonly fn: ConcreteFunction;
  readonly inputs: Record<string, Input>;
  /** Whether it came as `instances`, and so is answered with `predictions`. */
  readonly isByRow: boolean;
}

const BASE64 = /^[\w+/-]*={0,2}$/;

function refusal(message: string): SigrunError {
  return new SigrunError('invalid-argument', message);
}

async function readBody(argument = '-'): Promise<unknown> {
  if (argument === '-' && process.stdin.isTTY) throw new UsageError('give a request, or pipe one in');
  try {
    if (argument.trimStart().startsWith('{')) return parseJson(argument);
    return parseJson(await (argument === '-' ? text(process.stdin) : readFile(argument, 'utf8')));
  } catch (error) {
    throw refusal(`could not read the request: ${messageOf(error)}`);
  }
}

function isBinary(value: unknown): value is { b64: string } {
  return isObject(value) && typeof value.b64 === 'string' && Object.keys(value).length === 1;
}

function toBytes(value: unknown, name: string): Nested<Uint8Array> {
  if (Array.isArray(value)) return value.map((element) => toBytes(element, name));
  if (typeof value === 'string') return Buffer.from(value);
  if (isBinary(value) && BASE64.test(value.b64)) return Buffer.from(value.b64, 'base64');
  throw refusal(`input "${name}" takes strings, or bytes as {"b64": "..."} in base64`);
}

/** The name of a signature's only input may be left out. */
function byName(value: unknown, { signature }: ConcreteFunction): Record<string, unknown> {
  if (isObject(value) && !isBinary(value)) return value;
  const names = [...signature.inputNames()];
  if (names.length === 1) return { [names[0]]: value };
  throw refusal(`signature "${signature.key()}" has ${names.length} inputs, so give them by name`);
}

function columnsOf(instances: unknown, fn: ConcreteFunction): Record<string, unknown> {
  if (!Array.isArray(instances) || !instances.length) throw refusal('"instances" must be a list that is not empty');
  const rows = instances.map((instance) => byName(instance, fn));
  const names = Object.keys(rows[0]);
  const odd = rows.findIndex(
    (row) => Object.keys(row).length !== names.length || !names.every((name) => Object.hasOwn(row, name)),
  );
  if (odd >= 0) throw refusal(`instance ${odd} does not name the same inputs as instance 0`);
  return Object.fromEntries(names.map((name) => [name, rows.map((row) => row[name])]));
}

export async function readRequest({ model, options, request }: Job): Promise<Request> {
  const body = await readBody(request);
  if (!isObject(body) || 'instances' in body === 'inputs' in body) {
    throw refusal('a request is an object with either "instances" or "inputs"');
  }
  const key = options.signature ?? body.signature_name ?? '';
  if (typeof key !== 'string') throw refusal('"signature_name" must be a string');
  const fn = model.function(key || undefined);

  const isByRow = 'instances' in body;
  const descriptions = fn.signature.getInputs();
  const inputs = Object.entries(isByRow ? columnsOf(body.instances, fn) : byName(body.inputs, fn)).map(
    ([name, value]): [string, Input] =>
      descriptions.get(name)?.dtype === 'string'
        ? [name, TString.tensorOfBytes(toBytes(value, name))]
        : [name, value as Input],
  );
  return { fn, inputs: Object.fromEntries(inputs), isByRow };
}

/** The number with the fewest digits that rounds to the same float32: 0.1 for 0.10000000149011612. */
function shortest(value: number): number {
  for (let digits = 6; digits <= 9; digits++) {
    const rounded = Number(value.toPrecision(digits));
    if (Object.is(Math.fround(rounded), value)) return rounded;
  }
  return value;
}

function toJson(name: string, tensor: Tensor): unknown {
  if (tensor instanceof TString) {
    const elements = tensor.asBytes().map((bytes) => {
      const buffer = Buffer.from(bytes);
      return isUtf8(buffer) && !name.endsWith('_bytes') ? buffer.toString() : { b64: buffer.toString('base64') };
    });
    return nest((index) => elements[index], tensor.shape);
  }
  if (tensor.dtype !== 'float32') return tensor.toArray();
  return nest((index) => shortest(tensor.data[index] as number), tensor.shape);
}

/** The name of a signature's only output is left out. */
function unnamedIfAlone(entries: [string, unknown][]): unknown {
  return entries.length === 1 ? entries[0][1] : Object.fromEntries(entries);
}

export function responseOf(outputs: Record<string, Tensor>, isByRow: boolean): object {
  const tensors = Object.entries(outputs);
  const columns = tensors.map(([name, tensor]): [string, unknown] => [name, toJson(name, tensor)]);
  if (!isByRow) return { outputs: unnamedIfAlone(columns) };

  const length = tensors[0]?.[1].shape[0] ?? 0;
  if (tensors.some(([, { shape }]) => shape[0] !== length)) {
    const types = tensors.map(([name, tensor]) => `"${name}" is ${tensorType(tensor)}`).join(', ');
    throw refusal(`the outputs share no first dimension (${types}); ask with "inputs" in place of "instances"`);
  }
  const rowAt = (row: number): unknown =>
    unnamedIfAlone(columns.map(([name, column]) => [name, (column as unknown[])[row]]));
  return { predictions: Array.from({ length }, (_, row) => rowAt(row)) };
}
