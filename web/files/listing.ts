// Finding the model among the files of a folder or an archive.
import { invalidArgument, listNames, SigrunError, toSigrunError } from '../errors.js';
import { fileName, SAVED_MODEL, type ModelFiles } from './folder.js';

/** Files by safe path. A Blob is read only if the model needs it. */
export type Listing = ReadonlyMap<string, Uint8Array | Blob>;

/** Likely entry files, best first. The core names the formats among the last that it cannot run. */
const ENTRY_PATTERNS = [
  /^saved_model\.pb$/,
  /^model\.json$/,
  /\.(tflite|lite)$/i,
  /^(?!fingerprint\.pb$|keras_metadata\.pb$|tfhub_module\.pb$).*\.pb$/i,
  /\.(zip|tgz|gz|tar)$/i,
  /\.(pbtxt|keras|h5|hdf5|onnx)$/i,
  /^(?!package\.json$|config\.json$|metadata\.json$).*\.json$/i,
];

function isLitter(path: string): boolean {
  return /(^|\/)(__MACOSX\/|\._|\.DS_Store$)/.test(path);
}

function shallowest(paths: readonly string[]): string[] {
  const depthOf = (path: string): number => path.split('/').length;
  const depth = paths.reduce((least, path) => Math.min(least, depthOf(path)), Infinity);
  return paths.filter((path) => depthOf(path) === depth);
}

/** TF Serving keeps the versions of a model in numbered folders, and serves the highest. */
function latestVersion(paths: readonly string[]): string | undefined {
  const versions = paths.flatMap((path) => {
    const match = /^(.*\/)?(\d+)\/saved_model\.pb$/.exec(path);
    return match ? [{ path, model: match[1], number: Number(match[2]) }] : [];
  });
  if (new Set(versions.map(({ model }) => model)).size !== 1) return undefined;
  return versions.reduce((latest, version) => (version.number > latest.number ? version : latest)).path;
}

/** @param place What holds the paths, for messages. */
export function chooseEntry(allPaths: Iterable<string>, place: string): string {
  const paths = [...allPaths].filter((path) => !isLitter(path));
  const names = new Set(paths.map(fileName));
  if (names.has('config.json') && names.has('model.weights.h5') && !names.has(SAVED_MODEL)) {
    throw new SigrunError(
      'unsupported-format',
      `${place} is a Keras model, which has no graph. Export a SavedModel in Python: ` +
        `keras.saving.load_model("model.keras").export("model")`,
    );
  }
  for (const pattern of ENTRY_PATTERNS) {
    const candidates = shallowest(paths.filter((path) => pattern.test(fileName(path))));
    const entry = candidates.length === 1 ? candidates[0] : latestVersion(candidates);
    if (entry) return entry;
    if (candidates.length) throw invalidArgument(`${place} holds several models; pass one of ${listNames(candidates)}`);
  }
  if (paths.length === 1) return paths[0];
  throw new SigrunError(
    'not-found',
    `${place} has no ${SAVED_MODEL}, model.json, .pb or .tflite file; its files: ${listNames(paths)}`,
  );
}

export async function bytesOf(file: Uint8Array | Blob, path: string): Promise<Uint8Array> {
  try {
    return ArrayBuffer.isView(file) ? file : new Uint8Array(await file.arrayBuffer());
  } catch (error) {
    throw toSigrunError(error, 'not-found', `could not read ${path}`);
  }
}

/** The folder of `entryPath` within a listing. */
export function folderOf(listing: Listing, entryPath: string): ModelFiles {
  const entry = fileName(entryPath);
  const prefix = entryPath.slice(0, entryPath.length - entry.length);
  // Files that were picked one by one have lost their folders.
  const isFlat = ![...listing.keys()].some((path) => path.includes('/'));
  const get = (path: string): Promise<Uint8Array> | undefined => {
    const file = listing.get(isFlat ? fileName(path) : prefix + path);
    return file && bytesOf(file, path);
  };
  return { entry, folder: { get } };
}
