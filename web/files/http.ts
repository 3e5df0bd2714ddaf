// Models behind a URL.
import { SigrunError, toSigrunError } from '../errors.js';
import { openFile } from './archive.js';
import { downloadThrough, openCache, type Download, type Read, type Request } from './cache.js';
import { isArchive, isHtml } from './content.js';
import { fileName, SAVED_MODEL, type Folder, type ModelFiles } from './folder.js';
import type { ProgressMeter } from './progress.js';

export interface HttpSettings {
  readonly fetch: (url: string, init: RequestInit) => Promise<Response>;
  /** The name in Cache Storage. */
  readonly cache: string | undefined;
  /** Aborted when the load ends, in whatever way. */
  readonly signal: AbortSignal;
  readonly progress: ProgressMeter;
}

/** Nearly every SavedModel has these, and asking along with saved_model.pb saves two round trips. */
const USUAL_CHECKPOINT = ['variables/variables.index', 'variables/variables.data-00000-of-00001'];
const FILE_EXTENSION = /\.(pb|pbtxt|json|tflite|lite|zip|tar|tgz|gz|keras|h5|hdf5|onnx)$/i;

/** Without the query and the credentials, which are secrets in a signed URL. */
function addressOf(url: URL): string {
  return url.host ? url.origin + url.pathname : `the ${url.protocol} URL`;
}

/** The bytes of a file, or the reason to take it for absent. That is an error only if the model needs the file. */
type Answer = Uint8Array | SigrunError;

export function statusError(address: string, status: number): SigrunError {
  if (status === 404 || status === 410)
    return new SigrunError('not-found', `${address} was not found (status ${status})`);
  return new SigrunError('network', `${address} was answered with status ${status}`);
}

function interpret(url: URL, { status, bytes }: Download): Answer {
  // Object stores answer 403 for files that do not exist, so no status of 4xx is final here.
  if (status >= 400 && status < 500 && status !== 408 && status !== 429) return statusError(addressOf(url), status);
  if (status < 200 || status >= 300) throw statusError(addressOf(url), status);
  if (!isHtml(bytes) || /\/assets\/.*\.html?$/i.test(url.pathname)) return bytes;
  return new SigrunError(
    'invalid-model',
    `${addressOf(url)} was answered with an HTML page. Development servers answer with their index page when a file ` +
      `is missing: check the URL, and that the whole model is in the folder of public files.`,
  );
}

async function download(url: URL, { fetch, cache: cacheName, signal, progress }: HttpSettings): Promise<Answer> {
  const request: Request = (init) => fetch(url.href, { ...init, signal });
  const read: Read = async (response) => {
    const { ok, status, headers } = response;
    if (!ok) response.body?.cancel().catch(() => undefined);
    return { status, headers, bytes: ok ? await progress.read(response) : new Uint8Array() };
  };
  try {
    const cache = cacheName !== undefined && url.host ? await openCache(cacheName) : undefined;
    return interpret(url, await (cache ? downloadThrough(cache, url, request, read) : request().then(read)));
  } catch (error) {
    throw toSigrunError(
      error,
      'network',
      `could not fetch ${addressOf(url)} (is the server up, and does it allow CORS?)`,
    );
  }
}

function nameOf(url: URL): string {
  const name = url.host ? fileName(url.pathname) : '';
  return /^[\w.+-]+$/.test(name) ? name : 'model';
}

/** The files beside an entry file. Each request carries the entry's query, as signed URLs need. */
class HttpFolder implements Folder {
  readonly givesOwnership = true;
  readonly entry: string;
  readonly #entryUrl: URL;
  readonly #settings: HttpSettings;
  readonly #answers = new Map<string, Promise<Answer>>();
  readonly #absences = new Map<string, SigrunError>();

  constructor(entryUrl: URL, settings: HttpSettings) {
    this.entry = nameOf(entryUrl);
    this.#entryUrl = entryUrl;
    this.#settings = settings;
  }

  request(path: string): Promise<Answer> {
    const url = new URL(this.#entryUrl);
    if (path !== this.entry) {
      if (!url.host)
        return Promise.resolve(new SigrunError('not-found', `${addressOf(url)} has no file ${path} beside it`));
      url.pathname = url.pathname.replace(/[^/]*$/, () => path.split('/').map(encodeURIComponent).join('/'));
    }
    const answer = this.#answers.get(path) ?? download(url, this.#settings);
    this.#answers.set(path, answer);
    // A file that was requested ahead may never be awaited.
    answer.catch(() => undefined);
    return answer;
  }

  async get(path: string): Promise<Uint8Array | undefined> {
    const answer = await this.request(path);
    if (!(answer instanceof SigrunError)) return answer;
    this.#absences.set(path, answer);
    return undefined;
  }

  explainAbsence(error: SigrunError): SigrunError | undefined {
    return [...this.#absences].find(([path]) => error.message.includes(fileName(path)))?.[1];
  }

  close(): void {
    this.#answers.clear();
  }
}

/** A URL does not tell a folder from a file, unless it ends in a slash or a known extension. */
function entryCandidates(url: URL): URL[] {
  if (!url.host || FILE_EXTENSION.test(url.pathname)) return [url];
  const [savedModel, tfjs] = [SAVED_MODEL, 'model.json'].map((name) =>
    Object.assign(new URL(url), { pathname: url.pathname.replace(/\/?$/, `/${name}`) }),
  );
  return url.pathname.endsWith('/') ? [savedModel, tfjs] : [savedModel, url, tfjs];
}

export async function openUrl(url: URL, settings: HttpSettings): Promise<ModelFiles> {
  const failures: unknown[] = [];
  for (const candidate of entryCandidates(url)) {
    const folder = new HttpFolder(candidate, settings);
    const answer = folder.request(folder.entry);
    if (folder.entry === SAVED_MODEL) for (const path of USUAL_CHECKPOINT) void folder.request(path);
    const bytes = await answer.catch((error: unknown) => error as SigrunError);
    settings.signal.throwIfAborted();
    if (bytes instanceof SigrunError) failures.push(bytes);
    else return isArchive(bytes) ? openFile(folder.entry, bytes) : { entry: folder.entry, folder };
  }
  throw failures[0];
}
