// Protocol buffers without a schema. A field is `{number, kind, value}`: a bigint, the bytes of a fixed size or of a
// string, or for a message that was written here, its fields.

export const VARINT = 0;
export const FIXED64 = 1;
export const BYTES = 2;
export const FIXED32 = 5;

const FIXED_SIZES = { [FIXED64]: 8, [FIXED32]: 4 };

class Reader {
  position = 0;

  constructor(bytes) {
    this.bytes = bytes;
  }

  get hasMore() {
    return this.position < this.bytes.length;
  }

  /** Leaves `position` past the end if the bytes run out. */
  varint() {
    let value = 0n;
    for (let shift = 0n, byte = 0x80; byte >= 0x80; shift += 7n) {
      byte = this.bytes[this.position++] ?? 0;
      value |= BigInt(byte & 0x7f) << shift;
    }
    return BigInt.asIntN(64, value);
  }
}

/** The integers of a packed list. */
export function decodeVarints(bytes) {
  const values = [];
  for (const reader = new Reader(bytes); reader.hasMore;) values.push(reader.varint());
  return values;
}

export function encodeVarints(values) {
  const bytes = [];
  for (const value of values) {
    let rest = BigInt.asUintN(64, BigInt(value));
    for (; rest >= 0x80n; rest >>= 7n) bytes.push(Number(rest & 0x7fn) | 0x80);
    bytes.push(Number(rest));
  }
  return Buffer.from(bytes);
}

/** The fields of one level, or undefined if the bytes are no message. */
export function decodeMessage(bytes) {
  const fields = [];
  for (const reader = new Reader(bytes); reader.hasMore;) {
    const label = Number(reader.varint());
    const field = { number: label >> 3, kind: label & 7 };
    if (field.number < 1 || field.number > 200) return undefined;
    if (field.kind === VARINT) {
      field.value = reader.varint();
    } else {
      const size = field.kind === BYTES ? Number(reader.varint()) : FIXED_SIZES[field.kind];
      if (!(size >= 0)) return undefined;
      field.value = bytes.subarray(reader.position, (reader.position += size));
    }
    if (reader.position > bytes.length) return undefined;
    fields.push(field);
  }
  return fields;
}

export function encodeMessage(fields) {
  const parts = fields.flatMap(({ number, kind, value }) => {
    const label = (number << 3) | kind;
    if (kind === VARINT) return [encodeVarints([label, value])];
    const bytes = Array.isArray(value) ? encodeMessage(value) : value;
    return [encodeVarints(kind === BYTES ? [label, bytes.length] : [label]), bytes];
  });
  return Buffer.concat(parts);
}
