// ZIP, tar and gzip, expanded in memory and within limits.
import { SigrunError, toSigrunError } from '../errors.js';
import { ARCHIVE_SNIFF_BYTES, isArchive, isGzip, isTar, isZip } from './content.js';
import { MAX_FILE_BYTES, MAX_FILES, safePath, type ModelFiles } from './folder.js';
import { chooseEntry, folderOf } from './listing.js';
import { readStream } from './stream.js';

const MAX_EXPANSION_RATIO = 100;
const ALWAYS_ALLOWED_BYTES = 2 ** 28;
const CHUNK_BYTES = 2 ** 16;

type Files = Map<string, Uint8Array>;

/** Refuses an archive by the sizes that it declares, before anything is expanded. */
class Allowance {
  readonly #name: string;
  readonly #maxBytes: number;
  #bytes = 0;
  #entries = 0;

  constructor(name: string, archiveBytes: number) {
    this.#name = name;
    this.#maxBytes = Math.min(MAX_FILE_BYTES, Math.max(ALWAYS_ALLOWED_BYTES, archiveBytes * MAX_EXPANSION_RATIO));
  }

  addEntry(size: number): void {
    if (++this.#entries > MAX_FILES) this.#refuse(`holds more than ${MAX_FILES} entries`);
    this.checkBytes((this.#bytes += size));
  }

  checkBytes(bytes: number): void {
    if (bytes > this.#maxBytes) this.#refuse(`expands to more than ${this.#maxBytes} bytes`);
  }

  #refuse(reason: string): never {
    throw new SigrunError('limit', `${this.#name} ${reason}; if you trust it, unpack it and load the folder`);
  }
}

/** Collects a stream that has announced its size, and fails as soon as it is longer. */
function collector(bytes: Uint8Array): WritableStream<Uint8Array> {
  let filled = 0;
  return new WritableStream({
    write(chunk) {
      if (filled + chunk.length > bytes.length) throw new Error('an entry is longer than it says');
      bytes.set(chunk, filled);
      filled += chunk.length;
    },
    close() {
      if (filled < bytes.length) throw new Error('an entry is shorter than it says');
    },
  });
}

/** In small chunks, because a decompressor expands a whole chunk before anything can stop it. */
function streamOf(bytes: Uint8Array): ReadableStream<Uint8Array<ArrayBuffer>> {
  let offset = 0;
  return new ReadableStream({
    pull(output) {
      if (offset < bytes.length) output.enqueue(bytes.slice(offset, (offset += CHUNK_BYTES)));
      else output.close();
    },
  });
}

function gunzip(bytes: Uint8Array, allowance: Allowance): ReadableStream<Uint8Array> {
  let size = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, output) {
      allowance.checkBytes((size += chunk.length));
      output.enqueue(chunk);
    },
  });
  return streamOf(bytes).pipeThrough(new DecompressionStream('gzip')).pipeThrough(counter);
}

async function readZip(bytes: Uint8Array, allowance: Allowance): Promise<Files> {
  const { Uint8ArrayReader, ZipReader } = await import('./unpack.js');
  const reader = new ZipReader(new Uint8ArrayReader(bytes), { useWebWorkers: false, checkCrc32: true });
  const entries = [];
  for await (const entry of reader.getEntriesGenerator()) {
    allowance.addEntry(entry.uncompressedSize);
    entries.push(entry);
  }
  const files: Files = new Map();
  for (const entry of entries) {
    const path = safePath(entry.filename);
    if (entry.directory || entry.symlink) continue;
    const contents = new Uint8Array(entry.uncompressedSize);
    await entry.getData(collector(contents));
    files.set(path, contents);
  }
  return files;
}

async function readTar(stream: ReadableStream<Uint8Array>, allowance: Allowance): Promise<Files> {
  const { createTarDecoder } = await import('./unpack.js');
  const entries = stream.pipeThrough(createTarDecoder({ strict: true })).getReader();
  const files: Files = new Map();
  try {
    for (let entry; (entry = (await entries.read()).value);) {
      const { header, body } = entry;
      allowance.addEntry(header.size);
      const path = safePath(header.name);
      if (header.type === 'file') {
        const contents = new Uint8Array(header.size);
        await body.pipeTo(collector(contents));
        files.set(path, contents);
      } else {
        await body.cancel();
      }
    }
  } catch (error) {
    entries.cancel().catch(() => undefined);
    throw error;
  }
  return files;
}

/** Links are left out. */
async function expand(name: string, bytes: Uint8Array): Promise<Files> {
  const allowance = new Allowance(name, bytes.length);
  try {
    if (isZip(bytes)) return await readZip(bytes, allowance);
    if (!isGzip(bytes)) return await readTar(streamOf(bytes), allowance);
    const head = await readStream(gunzip(bytes, allowance), 0, (size) => size >= ARCHIVE_SNIFF_BYTES);
    if (isTar(head)) return await readTar(gunzip(bytes, allowance), allowance);
    // A gzip file declares no size that can be trusted, so it is measured before any memory is taken.
    let expandedSize = 0;
    await gunzip(bytes, allowance).pipeTo(
      new WritableStream({ write: (chunk) => void (expandedSize += chunk.length) }),
    );
    return new Map([[name.replace(/\.gz$/i, ''), await readStream(gunzip(bytes, allowance), expandedSize)]]);
  } catch (error) {
    throw toSigrunError(error, 'invalid-model', `${name} is a truncated or corrupt archive`);
  }
}

/** Opens a file that comes without a folder: an archive, or a whole model. */
export async function openFile(name: string, bytes: Uint8Array): Promise<ModelFiles> {
  if (!isArchive(bytes)) return { entry: name, folder: { get: (path) => (path === name ? bytes : undefined) } };
  const files = await expand(name, bytes);
  const entryPath = chooseEntry(files.keys(), name);
  if (isArchive(files.get(entryPath) as Uint8Array)) {
    throw new SigrunError('unsupported-format', `${name} holds another archive, ${entryPath}; unpack the outer one`);
  }
  return folderOf(files, entryPath);
}

/** @param archive Empty if the model has no attached files. */
export async function readAttachedFiles(archive: Uint8Array): Promise<Map<string, Uint8Array>> {
  if (!archive.length) return new Map();
  try {
    return await readZip(archive, new Allowance('the archive attached to the model', archive.length));
  } catch (error) {
    throw toSigrunError(error, 'invalid-model', 'the archive attached to the model is corrupt');
  }
}
