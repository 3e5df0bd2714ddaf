// A trial is a model with something to call it on, as one protocol buffer. harness.cc reads the same form.
//
//   Trial  1: File, the entry first   2: Feed   3: a tensor to fetch; with none, every signature is called
//   File   1: path   2: contents
//   Feed   1: name   2: dtype   3: dimension   4: integer   5: float   6: string; the values repeat to fill the shape
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { readFolder } from '../../scripts/lib/server.mjs';
import { families, readCases } from '../conformance/fixtures.mjs';
import { projectRoot } from '../support/fixtures.mjs';
import { tfjsSeeds } from './tfjs-seeds.mjs';
import { BYTES, decodeMessage, encodeMessage, FIXED32, VARINT } from './wire.mjs';

/** By their numbers in TensorFlow's types.proto. */
const DTYPES = Object.assign(
  [undefined, 'float32', 'float64', 'int32', 'uint8', 'int16', 'int8', 'string', undefined, 'int64', 'bool'],
  { 17: 'uint16', 22: 'uint32', 23: 'uint64' },
);
/** Few values leave more of the mutations to shapes and attributes. Integers are often indices, and need more. */
const MOST_FLOATS = 7;
const MOST_OTHER_VALUES = 48;

const bytesField = (number, value) => ({ number, kind: BYTES, value: Buffer.from(value) });
const varintField = (number, value) => ({ number, kind: VARINT, value: BigInt(value) });

function valueFields({ dtype, data }) {
  if (dtype.startsWith('float')) {
    const floatField = (value) => ({ number: 5, kind: FIXED32, value: Buffer.from(Float32Array.of(value).buffer) });
    return Array.from(data.slice(0, MOST_FLOATS), floatField);
  }
  const values = Array.from(data.slice(0, MOST_OTHER_VALUES));
  return values.map((value) => (dtype === 'string' ? bytesField(6, value) : varintField(4, value)));
}

function encodeTrial(files, feeds = {}, fetches = []) {
  const message = (number, value) => ({ number, kind: BYTES, value });
  return encodeMessage([
    ...Object.entries(files).map(([path, contents]) => message(1, [bytesField(1, path), bytesField(2, contents)])),
    ...Object.entries(feeds).map(([name, feed]) =>
      message(2, [
        bytesField(1, name),
        varintField(2, DTYPES.indexOf(feed.dtype)),
        ...feed.shape.map((size) => varintField(3, size)),
        ...valueFields(feed),
      ]),
    ),
    ...fetches.map((name) => bytesField(3, name)),
  ]);
}

export function decodeTrial(trial) {
  const valuesOf = (message, number, kind = BYTES) =>
    (decodeMessage(message) ?? [])
      .filter((field) => field.number === number && field.kind === kind)
      .map((f) => f.value);
  const nameOf = (message) => String(valuesOf(message, 1)[0]);
  const decodeFeed = (feed) => ({
    dtype: DTYPES[valuesOf(feed, 2, VARINT)[0]],
    shape: valuesOf(feed, 3, VARINT).map(Number),
    integers: valuesOf(feed, 4, VARINT),
    floats: valuesOf(feed, 5, FIXED32).map((bytes) => bytes.readFloatLE()),
    strings: valuesOf(feed, 6),
  });
  return {
    files: Object.fromEntries(valuesOf(trial, 1).map((file) => [nameOf(file), valuesOf(file, 2)[0] ?? Buffer.of()])),
    feeds: new Map(valuesOf(trial, 2).map((feed) => [nameOf(feed), decodeFeed(feed)])),
    fetches: valuesOf(trial, 3).map(String),
  };
}

const casesIn = (folder) => families(folder).flatMap((family) => readCases(family, folder));

function savedModelSeeds() {
  const parents = ['formats', 'models'].map((name) => join(projectRoot, 'tests', 'fixtures', name));
  const folders = parents.flatMap((parent) =>
    readdirSync(parent, { withFileTypes: true }).flatMap((entry) =>
      entry.isDirectory() ? [join(parent, entry.name)] : [],
    ),
  );
  return folders.map((folder) => ({ 'saved_model.pb': undefined, ...readFolder(folder) }));
}

/** For each target, the trials that it starts from. */
export const SEEDS = {
  graphs: () => casesIn().map(({ graph, feeds, fetches }) => encodeTrial({ 'model.pb': graph }, feeds, fetches)),
  tflite: () =>
    casesIn(new URL('../tflite/fixtures/', import.meta.url)).map(({ graph, calls }) =>
      encodeTrial({ 'model.tflite': graph }, calls?.[0]?.inputs),
    ),
  folders: () => [...savedModelSeeds(), ...tfjsSeeds()].map((files) => encodeTrial(files)),
};
