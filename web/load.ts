import { platform } from '#platform';
import { NativeModel, type GetFiles, type ImportSettings } from './engine/native-model.js';
import { engineCode, sharedEngine } from './engine/startup.js';
import { SigrunError, toSigrunError } from './errors.js';
import { MAX_FILES, safePath, type ModelFiles } from './files/folder.js';
import { ProgressMeter } from './files/progress.js';
import { openSource, type ModelSource } from './files/source.js';
import { letFinalizersRun } from './model/collection.js';
import { Model } from './model/model.js';
import type { AnyModel, ModelTypes } from './model/types.js';
import { WorkerModel } from './model/worker-model.js';
import { checkOptions, type LoadOptions } from './options.js';
import { WorkerClient } from './worker/client.js';

const DEFAULT_THREADS = 4;
const DEFAULT_CACHE = 'sigrun';

/** Settles as `promise` does, or with the signal's reason as soon as that is aborted. */
function untilAborted<T>(promise: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return promise;
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason as Error);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** Turns a model's files into a model, in this thread or in a worker. Creating one starts WebAssembly. */
interface Destination {
  /** Rejects if WebAssembly does not start. */
  readonly ready: Promise<unknown>;
  load(getFiles: GetFiles, settings: ImportSettings, mayTransfer: boolean): Promise<Model | WorkerModel>;
  abandon?(): void;
}

function threadsOf(options: LoadOptions): number {
  return options.threads ?? Math.min(DEFAULT_THREADS, platform.cores() || 1);
}

function inThisThread(options: LoadOptions): Destination {
  const ready = sharedEngine(options.wasmUrl, threadsOf(options));
  return {
    ready,
    load: async (getFiles, settings) => new Model(await NativeModel.load(await ready, getFiles, settings)),
  };
}

function inWorker({ wasmUrl }: LoadOptions): Destination {
  const client = new WorkerClient(platform.locateAsset('worker.js', wasmUrl));
  const ready = engineCode(wasmUrl).then((code) => client.request('start', [code]));
  return {
    ready,
    load: async (...args) => new WorkerModel(await client.load(...args), client),
    abandon: () => client.close(),
  };
}

async function importFiles(
  { entry, folder }: ModelFiles,
  destination: Destination,
  options: LoadOptions,
  signal: AbortSignal,
): Promise<Model | WorkerModel> {
  const getFiles: GetFiles = async (paths) => {
    if (paths.length > MAX_FILES) throw new SigrunError('limit', `${entry} names more than ${MAX_FILES} files`);
    const files = paths.map(async (path) => folder.get(path === entry ? path : safePath(path)));
    return untilAborted(Promise.all(files), signal);
  };
  const settings = {
    entry,
    tags: options.tags,
    threads: threadsOf(options),
    maxMemory: Math.min(options.maxMemory ?? Infinity, Number.MAX_SAFE_INTEGER),
    timeoutMs: options.timeoutMs ?? 0,
  };
  try {
    await letFinalizersRun();
    await untilAborted(destination.ready, signal);
    return await destination.load(getFiles, settings, folder.givesOwnership ?? false);
  } catch (error) {
    const isAbsence = error instanceof SigrunError && error.code === 'not-found';
    throw (isAbsence && folder.explainAbsence?.(error)) || error;
  } finally {
    folder.close?.();
  }
}

/**
 * Loads a SavedModel, a frozen GraphDef, a TF.js graph or a `.tflite`, or an archive that holds one. The format is told
 * from the content. The first call also starts the WebAssembly module.
 */
export function loadModel<S extends ModelTypes<S> = AnyModel>(
  source: ModelSource,
  options?: LoadOptions & { worker?: false },
): Promise<Model<S>>;
export function loadModel<S extends ModelTypes<S> = AnyModel>(
  source: ModelSource,
  options: LoadOptions & { worker: true },
): Promise<WorkerModel<S>>;
export function loadModel<S extends ModelTypes<S> = AnyModel>(
  source: ModelSource,
  options?: LoadOptions,
): Promise<Model<S> | WorkerModel<S>>;
export async function loadModel(source: ModelSource, options: LoadOptions = {}): Promise<Model | WorkerModel> {
  checkOptions(options);
  options.signal?.throwIfAborted();
  const { cache, fetch = globalThis.fetch } = options;
  const progress = new ProgressMeter(options.onProgress);
  // Ends whatever is still under way when the load ends, such as a file that was requested ahead and not needed.
  const ended = new AbortController();
  const { signal } = ended;
  let destination: Destination | undefined;
  let loading: Promise<Model | WorkerModel> | undefined;
  try {
    const target = (destination = options.worker ? inWorker(options) : inThisThread(options));
    const settings = { fetch, cache: cache === true ? DEFAULT_CACHE : cache || undefined, signal, progress };
    loading = openSource(source, settings).then((files) => importFiles(files, target, options, signal));
    const [model] = await untilAborted(Promise.all([loading, target.ready]), options.signal);
    progress.finish();
    return model;
  } catch (error) {
    destination?.abandon?.();
    loading?.then(
      (model) => model.close(),
      () => undefined,
    );
    options.signal?.throwIfAborted();
    throw toSigrunError(error, 'execution', 'could not load the model');
  } finally {
    progress.stop();
    ended.abort();
  }
}
