// Models on disk. Files are only opened here; the core then reads just the ranges that it needs.
import { closeSync, fstatSync, openSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { SigrunError, toSigrunError } from '../errors.js';
import { openFile } from '../files/archive.js';
import { ARCHIVE_SNIFF_BYTES, isArchive } from '../files/content.js';
import { SAVED_MODEL, type FileData, type Folder, type ModelFiles } from '../files/folder.js';
import { chooseEntry } from '../files/listing.js';
import type { ProgressMeter } from '../files/progress.js';
import { platform } from './node.js';

/** As statSync(), with undefined for anything that is not there. */
function statusOf(path: string): ReturnType<typeof fstatSync> | undefined {
  try {
    return statSync(path);
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw error;
  }
}

class DiskFolder implements Folder {
  readonly #root: string;
  /** Links may lead to the folder itself, or to where the entry file's link leads, as in Hugging Face's cache. */
  readonly #allowedPrefixes: string[];
  readonly #progress: ProgressMeter;
  readonly #descriptors: number[] = [];

  constructor(entryPath: string, progress: ProgressMeter) {
    this.#root = dirname(entryPath);
    const folders = [realpathSync(this.#root), dirname(realpathSync(entryPath))];
    this.#allowedPrefixes = folders.map((folder) => join(folder, sep));
    this.#progress = progress;
  }

  get(path: string): FileData | undefined {
    const linkPath = join(this.#root, path);
    const file = this.#open(linkPath);
    if (file) this.#progress.addFinished(file.byteLength);
    return file;
  }

  close(): void {
    for (const descriptor of this.#descriptors.splice(0)) closeSync(descriptor);
  }

  #open(linkPath: string): FileData | undefined {
    try {
      if (!statusOf(linkPath)?.isFile()) return undefined;
      const realPath = realpathSync(linkPath);
      if (!this.#allowedPrefixes.some((prefix) => realPath.startsWith(prefix))) {
        throw new SigrunError('invalid-model', `${linkPath} is a link out of the model's folder; copy the file in`);
      }
      const descriptor = openSync(realPath, 'r');
      this.#descriptors.push(descriptor);
      return { descriptor, byteLength: fstatSync(descriptor).size };
    } catch (error) {
      throw toSigrunError(error, 'not-found', `could not open ${linkPath}`);
    }
  }
}

/** Looks one level down too, for TF Serving's numbered versions. */
function entryOfFolder(folder: string): string {
  if (statusOf(join(folder, SAVED_MODEL))) return join(folder, SAVED_MODEL);
  const paths = readdirSync(folder).flatMap((name) => {
    if (statusOf(join(folder, name))?.isFile()) return [name];
    return statusOf(join(folder, name, SAVED_MODEL)) ? [`${name}/${SAVED_MODEL}`] : [];
  });
  return join(folder, chooseEntry(paths, folder));
}

function startsAsArchive(path: string): boolean {
  const descriptor = openSync(path, 'r');
  try {
    const byteLength = fstatSync(descriptor).size;
    const head = new Uint8Array(Math.min(byteLength, ARCHIVE_SNIFF_BYTES));
    platform.readFile({ descriptor, byteLength }, 0, head);
    return isArchive(head);
  } finally {
    closeSync(descriptor);
  }
}

export async function openPath(source: string, progress: ProgressMeter): Promise<ModelFiles> {
  const path = resolve(source);
  let archive: Uint8Array;
  try {
    const entryPath = statusOf(path)?.isDirectory() ? entryOfFolder(path) : path;
    if (!statusOf(entryPath)?.isFile()) throw new SigrunError('not-found', `there is no file or folder ${entryPath}`);
    if (!startsAsArchive(entryPath)) return { entry: basename(entryPath), folder: new DiskFolder(entryPath, progress) };
    archive = readFileSync(entryPath);
  } catch (error) {
    throw toSigrunError(error, 'not-found', `could not open ${path}`);
  }
  progress.addFinished(archive.length);
  return openFile(basename(path), archive);
}
