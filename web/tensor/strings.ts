// Between JavaScript strings and the packed bytes of string tensors.
import { describeValue, invalidArgument } from '../errors.js';
import { dataTypeOf } from './data-type.js';

/** Byte strings laid end to end, so that any number of them is copied in two steps. */
export interface PackedStrings {
  /** Where each string ends in `bytes`. */
  readonly ends: Uint32Array;
  readonly bytes: Uint8Array;
}

const CHARSETS = ['UTF-8', 'UTF-16', 'UTF-16LE', 'UTF-16BE', 'ISO-8859-1', 'US-ASCII'] as const;
export type Charset = (typeof CHARSETS)[number];

const BYTE_ORDER_MARK = '\uFEFF';
const REPLACEMENT = '\uFFFD';
const utf8Encoder = new TextEncoder();
const utf8Decoder = new TextDecoder('utf-8', { ignoreBOM: true });

export function checkedCharset(name: unknown): Charset {
  const charset = CHARSETS.find((known) => typeof name === 'string' && known === name.toUpperCase());
  if (!charset) throw invalidArgument(`unknown charset ${describeValue(name)}; use one of ${CHARSETS.join(', ')}`);
  return charset;
}

export function packBytes(arrays: ArrayLike<unknown>): PackedStrings {
  const ends = new Uint32Array(arrays.length);
  let size = 0;
  for (let index = 0; index < ends.length; index++) {
    const array = arrays[index];
    if (dataTypeOf(array) !== 'uint8') throw invalidArgument(`expected a Uint8Array, not ${describeValue(array)}`);
    ends[index] = size += (array as Uint8Array).length;
  }
  const bytes = new Uint8Array(size);
  ends.forEach((_, index) => bytes.set(arrays[index] as Uint8Array, index && ends[index - 1]));
  return { ends, bytes };
}

/** Views of `bytes`, one per string. */
export function splitBytes({ ends, bytes }: PackedStrings): Uint8Array[] {
  return Array.from(ends, (end, index) => bytes.subarray(index && ends[index - 1], end));
}

/** The length of the UTF-8 sequence that starts with this byte. One of 4 bytes is two UTF-16 units. */
function sequenceLength(leadByte: number): number {
  return leadByte < 0x80 ? 1 : leadByte < 0xe0 ? 2 : leadByte < 0xf0 ? 3 : 4;
}

/** Encodes all strings in one call, which is many times faster than one call each, and then finds their ends. */
function encodeUtf8(strings: readonly string[]): PackedStrings {
  const text = strings.join('');
  const bytes = utf8Encoder.encode(text);
  const isAscii = bytes.length === text.length;
  const ends = new Uint32Array(strings.length);
  let end = 0;
  for (let index = 0; index < ends.length; index++) {
    let units = strings[index].length;
    if (isAscii) end += units;
    while (!isAscii && units > 0) {
      const length = sequenceLength(bytes[end]);
      end += length;
      units -= length === 4 ? 2 : 1;
    }
    // Joining paired a lone surrogate with one of the next string.
    if (units < 0) return packBytes(strings.map((string) => utf8Encoder.encode(string)));
    ends[index] = end;
  }
  return { ends, bytes };
}

/** Decodes all strings in one call and cuts the result, unless invalid UTF-8 makes that differ from one call each. */
function decodeUtf8(packed: PackedStrings): string[] {
  const { ends, bytes } = packed;
  const decodeEach = (): string[] => splitBytes(packed).map((element) => utf8Decoder.decode(element));
  const text = utf8Decoder.decode(bytes);
  const isOneUnitPerByte = text.length === bytes.length;
  if (!isOneUnitPerByte && text.includes(REPLACEMENT)) return decodeEach();

  const strings = new Array<string>(ends.length);
  let byte = 0;
  let unit = 0;
  for (let index = 0; index < ends.length; index++) {
    const firstUnit = unit;
    if (isOneUnitPerByte) byte = unit = ends[index];
    while (byte < ends[index]) {
      const length = sequenceLength(bytes[byte]);
      byte += length;
      unit += length === 4 ? 2 : 1;
    }
    if (byte > ends[index]) return decodeEach();
    strings[index] = text.slice(firstUnit, unit);
  }
  return strings;
}

function encodeUtf16(text: string, isLittleEndian: boolean): Uint8Array {
  const view = new DataView(new ArrayBuffer(2 * text.length));
  for (let index = 0; index < text.length; index++) view.setUint16(2 * index, text.charCodeAt(index), isLittleEndian);
  return new Uint8Array(view.buffer);
}

function highestCode(charset: Charset): number {
  return charset === 'US-ASCII' ? 0x7f : 0xff;
}

function encodeOne(text: string, charset: Charset): Uint8Array {
  if (charset === 'UTF-16') return encodeUtf16(text && BYTE_ORDER_MARK + text, false);
  if (charset === 'UTF-16LE' || charset === 'UTF-16BE') return encodeUtf16(text, charset === 'UTF-16LE');
  return Uint8Array.from(text, (character) => {
    const code = character.charCodeAt(0);
    if (code > highestCode(charset)) throw invalidArgument(`${charset} has no character "${character}"`);
    return code;
  });
}

function decodeOne(bytes: Uint8Array, charset: Charset): string {
  if (charset === 'UTF-16') {
    return new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-16be').decode(bytes);
  }
  if (charset === 'UTF-16LE' || charset === 'UTF-16BE') {
    return new TextDecoder(charset, { ignoreBOM: true }).decode(bytes);
  }
  // To TextDecoder, both remaining names mean Windows-1252.
  return Array.from(bytes, (code) => (code > highestCode(charset) ? REPLACEMENT : String.fromCharCode(code))).join('');
}

export function encodeStrings(values: ArrayLike<unknown>, charset: Charset): PackedStrings {
  for (let index = 0; index < values.length; index++) {
    if (typeof values[index] !== 'string') throw invalidArgument(`${describeValue(values[index])} is not a string`);
  }
  const strings = (Array.isArray(values) ? values : Array.from(values)) as string[];
  return charset === 'UTF-8' ? encodeUtf8(strings) : packBytes(strings.map((text) => encodeOne(text, charset)));
}

/** Bytes that are invalid in the charset become U+FFFD. */
export function decodeStrings(packed: PackedStrings, charset: Charset): string[] {
  return charset === 'UTF-8' ? decodeUtf8(packed) : splitBytes(packed).map((bytes) => decodeOne(bytes, charset));
}
