// Changes one value of a trial and keeps the rest well formed, so that most mutants get past the parsers to the ops.
import { BYTES, decodeMessage, decodeVarints, encodeMessage, encodeVarints, FIXED32, VARINT } from './wire.mjs';

const POWERS = [7, 8, 15, 16, 24, 29, 30, 31, 31, 31, 32, 32, 62, 63, 63].map((exponent) => 1n << BigInt(exponent));
/** Where counts, their squares and their byte sizes overflow. */
const EDGES = [46341n, ...POWERS].flatMap((edge) => [edge, edge - 1n, -edge, 1n - edge]);
const HUGE_DIMENSIONS = [46341n, 1n << 28n, 1n << 30n, (1n << 31n) - 1n];
const FLOATS = [0, -0, 1, -1, 0.5, 1e-45, 1e-20, 1e6, 3e9, -3e9, 1e20, 3e38, -3e38, Infinity, -Infinity, NaN];
const SNIPPETS = [
  '\0',
  '\xff',
  '\xc3',
  '\xf0\x9f',
  '%',
  '%99999999d',
  '\\',
  '"',
  ',',
  '(a*)*',
  '-',
  '1e999',
  '^',
  ':1',
  '/',
];

export class Random {
  constructor(seed) {
    this.state = seed;
  }

  /** A whole number in [0, count). */
  below(count) {
    this.state = (Math.imul(this.state, 1664525) + 1013904223) >>> 0;
    const mixed = Math.imul(this.state ^ (this.state >>> 15), 0x2c1b3c6d) >>> 0;
    return Math.floor((mixed / 2 ** 32) * count);
  }

  pick(items) {
    return items[this.below(items.length)];
  }

  /** Something to put in place of the bigint `value`. */
  integer(value) {
    return this.pick([
      0n,
      0n,
      1n,
      -1n,
      value + 1n,
      value - 1n,
      -value,
      BigInt(this.below(20)),
      this.pick(EDGES),
      this.pick(EDGES),
      this.pick(EDGES),
    ]);
  }
}

const isText = (bytes) => bytes.every((byte) => byte >= 0x20 && byte < 0x7f);

/** Opens every field that can be read as a message, and lists all fields, each with those beside it. */
function explore(fields, found = []) {
  for (const field of fields) {
    found.push({ field, siblings: fields });
    const inner = field.kind === BYTES && !isText(field.value) && decodeMessage(field.value);
    if (inner) explore((field.value = inner), found);
  }
  return found;
}

function spliceBytes(bytes, random) {
  const at = random.below(bytes.length + 1);
  const inserted = random.pick([
    Buffer.of(),
    Buffer.of(random.below(256)),
    Buffer.from(random.pick(SNIPPETS), 'latin1'),
    bytes.subarray(random.below(at + 1), at),
  ]);
  return Buffer.concat([
    bytes.subarray(0, at),
    inserted,
    bytes.subarray(at + random.pick([0, 1, inserted.length, bytes.length])),
  ]);
}

/** For FlatBuffers and the contents of tensors. */
function changeWords(bytes, random) {
  const { buffer } = Uint8Array.from(bytes);
  const words = new Int32Array(buffer, 0, bytes.length >> 2);
  const floats = new Float32Array(buffer, 0, words.length);
  const find = (isLikely) => {
    let at = random.below(words.length);
    for (let tries = 12; tries > 0 && !isLikely(at); tries--) at = random.below(words.length);
    return at;
  };
  const at = find((index) => Math.abs(words[index]) < 300);
  const [before, after] = [words[at], random.integer(BigInt(words[at]))];
  const word = Number(BigInt.asIntN(32, after));
  const scaleAt = find((index) => floats[index] > 1e-6 && floats[index] < 100);
  random.pick([
    () => (words[at] = word),
    () => (words[at] = word),
    () => words.fill(Number(after >> 32n), at + 1, at + 2).fill(word, at, at + 1),
    // Equal words are often the same dimension of several shapes.
    () => words.set(words.map((other) => (other === before ? word : other))),
    () => (floats[scaleAt] = random.pick(FLOATS)),
    () => (new Uint8Array(buffer)[4 * at + random.below(4)] = random.below(random.pick([20, 256]))),
    () => (new Uint8Array(buffer)[random.below(bytes.length)] = random.below(256)),
  ])();
  return Buffer.from(buffer);
}

function changeJson(bytes, random) {
  const json = bytes.toString('latin1');
  const tokens = [...json.matchAll(/"[^"]*"|-?[\d.]+|\[[^[\]{}]*\]/g)];
  if (tokens.length === 0) return bytes;
  const { 0: token, index } = random.pick(tokens);
  const number = String(random.integer(2n));
  const replacement = random.pick([
    random.pick(tokens)[0],
    number,
    `"${number}"`,
    token.replace(/-?\d+/, number),
    random.pick(['null', '[]', '{}', '1e300', '0.5']),
  ]);
  return Buffer.from(json.slice(0, index) + replacement + json.slice(index + token.length), 'latin1');
}

function changePackedIntegers(bytes, random) {
  const values = decodeVarints(bytes);
  const at = random.below(values.length);
  values.splice(at, random.pick([0, 1, 1, 1]), ...random.pick([[], ...Array(5).fill([random.integer(values[at])])]));
  return encodeVarints(values);
}

function changeBytes(bytes, all, random) {
  if (bytes[0] === 0x7b && random.below(8) > 0) return changeJson(bytes, random);
  if (isText(bytes)) {
    const texts = all.filter(({ field }) => Buffer.isBuffer(field.value) && isText(field.value));
    return random.below(2) ? random.pick(texts).field.value : spliceBytes(bytes, random);
  }
  if (bytes.length <= 24 && random.below(2)) return changePackedIntegers(bytes, random);
  return bytes.length >= 4 && random.below(8) > 0 ? changeWords(bytes, random) : spliceBytes(bytes, random);
}

/** How often a field is chosen. Names and the nesting of messages are most of a graph, and decide little. */
function weightOf({ kind, value }) {
  if (kind === VARINT) return 12;
  if (kind !== BYTES) return 4;
  if (Array.isArray(value)) return 1;
  if (isText(value) && value.length < 100) return 1;
  return 20 + Math.min(value.length >> 2, 300);
}

function changeInteger(field, siblings, all, random) {
  // The same field of other messages with the same value is often the same dimension.
  const reach = random.below(3) ? siblings : all.map((one) => one.field);
  const change = ({ number, value }, replacement, among) => {
    for (const other of among) if (other.number === number && other.value === value) other.value = replacement;
  };
  const neighbours = siblings.filter(
    (other) => other !== field && other.number === field.number && other.kind === VARINT,
  );
  if (neighbours.length > 0 && random.below(4) === 0) {
    // An empty tensor can have huge dimensions, and take no memory.
    change(random.pick(neighbours), 0n, reach);
    change(field, random.pick(HUGE_DIMENSIONS), reach);
  } else {
    change(field, random.integer(field.value), reach === siblings ? [field] : reach);
  }
}

function mutateOnce(all, random) {
  let rest = random.below(all.reduce((sum, { field }) => sum + weightOf(field), 0));
  const { field, siblings } = all.find((one) => (rest -= weightOf(one.field)) < 0);
  const { kind, value } = field;
  if (Array.isArray(value) || random.below(8) === 0) {
    const copy = kind === VARINT ? { ...field, value: random.integer(value) } : field;
    siblings.splice(siblings.indexOf(field), 1, ...random.pick([[], [field, copy]]));
  } else if (kind === VARINT) {
    changeInteger(field, siblings, all, random);
  } else if (kind === BYTES) {
    field.value = changeBytes(value, all, random);
  } else {
    field.value = Buffer.from((kind === FIXED32 ? Float32Array : Float64Array).of(random.pick(FLOATS)).buffer);
  }
}

export function mutate(trial, seed) {
  const random = new Random(seed);
  const fields = decodeMessage(Buffer.from(trial)) ?? [];
  // A small file or a feed gets its turn beside a large graph.
  const all = explore(random.below(2) || fields.length === 0 ? fields : [random.pick(fields)]);
  for (let count = random.pick([1, 1, 2, 3]); count > 0 && all.length > 0; count--) mutateOnce(all, random);
  return encodeMessage(fields);
}
