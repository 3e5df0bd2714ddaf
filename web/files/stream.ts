/**
 * Reads a stream into one array. With the right `expectedSize` that copies each byte once, where `arrayBuffer()` holds
 * all chunks until the end. `onChunk` gets the size so far, and may return true to drop the rest.
 */
export async function readStream(
  stream: ReadableStream<Uint8Array>,
  expectedSize: number,
  onChunk?: (size: number) => boolean | void,
): Promise<Uint8Array<ArrayBuffer>> {
  const reader = stream.getReader();
  try {
    let bytes = new Uint8Array(expectedSize);
    let size = 0;
    for (let chunk; (chunk = (await reader.read()).value);) {
      if (size + chunk.length > bytes.length) {
        const larger = new Uint8Array(Math.max(size + chunk.length, 2 * bytes.length));
        larger.set(bytes);
        bytes = larger;
      }
      bytes.set(chunk, size);
      size += chunk.length;
      if (onChunk?.(size)) break;
    }
    return bytes.subarray(0, size);
  } finally {
    reader.cancel().catch(() => undefined);
  }
}
