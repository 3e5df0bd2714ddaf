// From what a user passes to loadModel() to the files of a model.
import { platform } from '#platform';
import { describeValue, invalidArgument, toSigrunError } from '../errors.js';
import { openFile } from './archive.js';
import { isArchive } from './content.js';
import { fileName, safePath, type ModelFiles } from './folder.js';
import { openUrl, statusError, type HttpSettings } from './http.js';
import { bytesOf, chooseEntry, folderOf, type Listing } from './listing.js';
import type { ProgressMeter } from './progress.js';

export type FileContents = ArrayBufferView | ArrayBufferLike | Blob;

export type ModelSource =
  | string
  | URL
  | FileContents
  | Response
  | ArrayLike<File>
  | ReadonlyMap<string, FileContents>
  | Readonly<Record<string, FileContents>>;

/** Unlike `instanceof`, this knows objects from frames and from test runners' contexts. */
function isA(value: unknown, ...classes: string[]): boolean {
  return classes.some((name) => Object.prototype.toString.call(value) === `[object ${name}]`);
}

function asContents(value: unknown): Uint8Array | Blob | undefined {
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  if (isA(value, 'ArrayBuffer', 'SharedArrayBuffer')) return new Uint8Array(value as ArrayBufferLike);
  return isA(value, 'Blob', 'File') ? (value as Blob) : undefined;
}

function entriesOf(source: object): (readonly [unknown, unknown])[] {
  if (isA(source, 'Map')) return [...(source as Map<unknown, unknown>)];
  if (!isA(source, 'Array', 'FileList')) return Object.entries(source);
  return Array.from(source as ArrayLike<File | undefined>, (file) => [file?.webkitRelativePath || file?.name, file]);
}

function listingOf(source: object): Listing {
  const entries = entriesOf(source).map(([path, value]) => {
    const contents = asContents(value);
    if (typeof path !== 'string' || !contents) {
      throw invalidArgument(`a folder is an array of Files, or bytes by path; it cannot hold ${describeValue(value)}`);
    }
    // The paths of a dropped folder start with a slash.
    return [safePath(path.replace(/^\//, '')), contents] as const;
  });
  return new Map(entries);
}

async function openListing(listing: Listing, progress: ProgressMeter): Promise<ModelFiles> {
  const { entry, folder } = folderOf(listing, chooseEntry(listing.keys(), 'the folder'));
  const counted = async (path: string): Promise<Uint8Array | undefined> => {
    const bytes = (await folder.get(path)) as Uint8Array | undefined;
    if (bytes) progress.addFinished(bytes.length);
    return bytes;
  };
  const entryBytes = (await counted(entry)) as Uint8Array;
  if (isArchive(entryBytes)) return openFile(entry, entryBytes);
  return { entry, folder: { get: (path) => (path === entry ? entryBytes : counted(path)) } };
}

async function readResponse(response: Response, progress: ProgressMeter): Promise<Uint8Array> {
  if (!response.ok) throw statusError(response.url.replace(/\?.*/, '') || 'the request', response.status);
  if (response.bodyUsed) throw invalidArgument('the body of the Response has been read already');
  return progress.read(response).catch((error: unknown) => {
    throw toSigrunError(error, 'network', 'could not read the Response');
  });
}

export async function openSource(source: unknown, settings: HttpSettings): Promise<ModelFiles> {
  const { progress } = settings;
  if ((typeof source === 'string' && source) || isA(source, 'URL')) {
    const location = platform.locateModel(source as string | URL, progress);
    return 'href' in location ? openUrl(location, settings) : location;
  }
  if (isA(source, 'Response')) return openFile('model', await readResponse(source as Response, progress));

  const contents = asContents(source);
  if (contents) {
    const name = fileName(safePath((contents as Partial<File>).name ?? '')) || 'model';
    const bytes = await bytesOf(contents, name);
    progress.addFinished(bytes.length);
    return openFile(name, bytes);
  }
  if (isA(source, 'Object', 'Map', 'Array', 'FileList')) return openListing(listingOf(source as object), progress);
  throw invalidArgument(`loadModel() takes a URL, a path, bytes, a Response or files, not ${describeValue(source)}`);
}
