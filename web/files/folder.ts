// The files of a model, wherever they are.
import { SigrunError } from '../errors.js';

export const SAVED_MODEL = 'saved_model.pb';

/** Of a model, or of an archive. */
export const MAX_FILES = 20_000;
export const MAX_FILE_BYTES = 2 ** 32;

/** A file that Node has open. */
export interface DiskFile {
  readonly descriptor: number;
  readonly byteLength: number;
}

export type FileData = Uint8Array | DiskFile;

export interface Folder {
  /** `path` has passed through safePath(). Gives undefined if there is no such file. */
  get(path: string): FileData | undefined | Promise<FileData | undefined>;
  /** Whether nothing else refers to the bytes that get() gives, so that a worker may take them. */
  readonly givesOwnership?: boolean;
  /** A more exact error for one that says that a file is absent. */
  explainAbsence?(error: SigrunError): SigrunError | undefined;
  close?(): void;
}

export interface ModelFiles {
  /** The name, in the folder, of the file that the format is told from. */
  readonly entry: string;
  readonly folder: Folder;
}

/** Normalises a path that a model or an archive names, and refuses one that could lead out of its folder. */
export function safePath(path: string): string {
  const parts = path.split(/[/\\]/);
  if (/^[/\\]|^[a-z]:|:\/\/|\0/i.test(path) || parts.includes('..')) {
    throw new SigrunError('invalid-model', `the path "${path}" leads out of the model's folder`);
  }
  return parts.filter((part) => part !== '' && part !== '.').join('/');
}

export function fileName(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}
