import { SigrunError } from '../errors.js';
import { MAX_FILE_BYTES } from './folder.js';

type Bytes = Uint8Array<ArrayBuffer>;

/** Reads the next chunk into `bytes` from `size` on, where there is room. Gives the array, perhaps a new one. */
type ReadMore = (bytes: Bytes, size: number) => Promise<{ bytes: Bytes; count: number }>;

function withRoom(bytes: Bytes, size: number): Bytes {
  if (size <= bytes.length) return bytes;
  if (size > MAX_FILE_BYTES) throw new SigrunError('limit', `a download must be under ${MAX_FILE_BYTES} bytes`);
  const larger = new Uint8Array(Math.min(Math.max(size, 2 * bytes.length), MAX_FILE_BYTES));
  larger.set(bytes);
  return larger;
}

/** The stream fills our array. Chunks of its own would be garbage, as large as the file, that is collected late. */
function readInPlace(reader: ReadableStreamBYOBReader): ReadMore {
  return async (bytes, size) => {
    // Each read takes the buffer away, and gives it back as another object.
    const view = (await reader.read(withRoom(bytes, size + 1).subarray(size))).value as Bytes;
    return { bytes: new Uint8Array(view.buffer), count: view.length };
  };
}

function readAndCopy(reader: ReadableStreamDefaultReader<Uint8Array>): ReadMore {
  return async (bytes, size) => {
    let chunk: Uint8Array | undefined;
    do chunk = (await reader.read()).value;
    while (chunk?.length === 0);
    if (chunk) (bytes = withRoom(bytes, size + chunk.length)).set(chunk, size);
    return { bytes, count: chunk?.length ?? 0 };
  };
}

/** Only byte streams can fill an array, and the one way to tell them is to ask. */
function openReader(stream: ReadableStream<Uint8Array>): [ReadableStreamGenericReader, ReadMore] {
  try {
    const reader = stream.getReader({ mode: 'byob' });
    return [reader, readInPlace(reader)];
  } catch {
    const reader = stream.getReader();
    return [reader, readAndCopy(reader)];
  }
}

/**
 * Reads a stream into one array. With the right `expectedSize` that copies each byte once, where `arrayBuffer()` holds
 * all chunks until the end. `onChunk` gets the size so far, and may return true to drop the rest.
 */
export async function readStream(
  stream: ReadableStream<Uint8Array>,
  expectedSize: number,
  onChunk?: (size: number) => boolean | void,
): Promise<Bytes> {
  const [reader, readMore] = openReader(stream);
  try {
    // With room for the read that finds the end.
    let bytes = withRoom(new Uint8Array(), expectedSize + 1);
    let size = 0;
    for (let count; ;) {
      ({ bytes, count } = await readMore(bytes, size));
      size += count;
      if (count === 0 || onChunk?.(size)) return bytes.subarray(0, size);
    }
  } finally {
    reader.cancel().catch(() => undefined);
  }
}
