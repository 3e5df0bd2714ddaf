import { platform } from '#platform';
import { closedError, messageOf } from '../errors.js';
import type { FileData } from '../files/folder.js';
import type { Inspection, Profile } from '../model/types.js';
import type { SignatureData } from '../signature.js';
import type { TensorData } from '../tensor/tensor.js';
import type { FunctionHandle, HostFiles, MeasuredProfile, ModelHandle, ModelSummary } from './bindings.js';
import type { Engine } from './engine.js';

export interface ImportSettings {
  /** The file that the format is told from. */
  readonly entry: string;
  readonly tags: readonly string[] | undefined;
  readonly threads: number;
  readonly maxMemory: number;
  /** 0 means none. */
  readonly timeoutMs: number;
}

export type GetFiles = (paths: readonly string[]) => Promise<(FileData | undefined)[]>;

function hostFiles(files: ReadonlyMap<string, FileData | undefined>, memory: WebAssembly.Memory): HostFiles {
  return {
    size: (path) => files.get(path)?.byteLength,
    read(path, offset, address, length) {
      try {
        const file = files.get(path);
        if (!file || offset + length > file.byteLength) return 'it is shorter than the model says';
        platform.readFile(file, offset, new Uint8Array(memory.buffer, address, length));
        return undefined;
      } catch (error) {
        return messageOf(error);
      }
    },
  };
}

function withShares(profile: MeasuredProfile): Profile {
  const total = profile.steps.reduce((sum, step) => sum + step.milliseconds, 0);
  const peakPerMillisecond = profile.peakMultiplyAddsPerSecond / 1000;
  const ratio = (part: number, whole: number): number => (whole > 0 ? part / whole : 0);
  const steps = profile.steps.map((step) => ({
    ...step,
    share: ratio(step.milliseconds, total),
    shareOfPeak: ratio(step.multiplyAdds, step.milliseconds * peakPerMillisecond),
  }));
  return { ...profile, steps };
}

/** Owns a model in WebAssembly. It takes and gives only plain data, so it serves this thread and workers alike. */
export class NativeModel {
  readonly summary: ModelSummary;
  readonly #engine: Engine;
  readonly #fileBytes: number;
  readonly #functions: { handle: FunctionHandle; signature: SignatureData }[] = [];
  #handle: ModelHandle | undefined;

  private constructor(engine: Engine, handle: ModelHandle, fileBytes: number) {
    this.#engine = engine;
    this.#handle = handle;
    this.#fileBytes = fileBytes;
    this.summary = engine.run(() => handle.summarize());
  }

  /** Gets the files in the rounds in which the importer names them. None is referred to afterwards. */
  static async load(engine: Engine, getFiles: GetFiles, settings: ImportSettings): Promise<NativeModel> {
    const files = new Map<string, FileData | undefined>();
    const add = async (wanted: readonly string[]): Promise<void> => {
      const paths = [...new Set(wanted)].filter((path) => !files.has(path));
      (await getFiles(paths)).forEach((file, index) => files.set(paths[index], file));
    };
    await add([settings.entry]);
    const { Loader, wasmMemory } = engine.bindings;
    const { threads, maxMemory, timeoutMs } = settings;
    const loader = engine.run(() => new Loader(hostFiles(files, wasmMemory), threads, maxMemory, timeoutMs));
    try {
      engine.run(() => loader.open(settings.entry, settings.tags));
      for (let paths; (paths = engine.run(() => loader.nextFiles())).length;) await add(paths);
      const handle = engine.run(() => loader.finish());
      const fileBytes = [...files.values()].reduce((sum, file) => sum + (file?.byteLength ?? 0), 0);
      return new NativeModel(engine, handle, fileBytes);
    } finally {
      engine.run(() => loader.delete());
      files.clear();
    }
  }

  /** Compiles the signature of that key, or one that a user built. */
  compile(target: string | SignatureData): { id: number; signature: SignatureData } {
    const model = this.#open();
    const engine = this.#engine;
    return engine.run(() => {
      const handle = engine.check(typeof target === 'string' ? model.compileSaved(target) : this.#compileBuilt(target));
      const signature = engine.check(handle.signature());
      const id = this.#functions.push({ handle, signature }) - 1;
      engine.exchange.reserve(Math.max(signature.inputs.length, signature.outputs.length));
      return { id, signature };
    });
  }

  call(id: number, inputs: readonly TensorData[], timeoutMs: number): TensorData[] {
    const { exchange } = this.#engine;
    const { handle, signature } = this.#functions[id];
    return this.#runWith(id, inputs, () => {
      this.#engine.check(handle.call(exchange.list, timeoutMs));
      return exchange.read(signature.outputs);
    });
  }

  profile(id: number, inputs: readonly TensorData[]): Profile {
    return withShares(this.#runWith(id, inputs, () => this.#functions[id].handle.profile(this.#engine.exchange.list)));
  }

  inspect(): Inspection {
    const model = this.#open();
    const { format, tagSets, signatures } = this.summary;
    const ops = signatures.map(({ key }) => ({ key, ...this.#engine.run(() => model.inventory(key)) }));
    return { format, tagSets, fileBytes: this.#fileBytes, memoryBytes: model.usedBytes(), ops };
  }

  attachedArchive(): Uint8Array {
    return this.#engine.run(() => this.#open().attachedArchive());
  }

  close(): void {
    const model = this.#handle;
    this.#handle = undefined;
    if (!model) return;
    this.#engine.run(() => {
      for (const { handle } of this.#functions) handle.delete();
      model.delete();
    });
  }

  #open(): ModelHandle {
    if (!this.#handle) throw closedError();
    return this.#handle;
  }

  #runWith<T>(id: number, inputs: readonly TensorData[], action: () => T): T {
    this.#open();
    const { exchange } = this.#engine;
    return this.#engine.run(() => {
      try {
        exchange.write(this.#functions[id].handle, inputs);
        return action();
      } finally {
        exchange.list.clear();
      }
    });
  }

  #compileBuilt({ key, methodName, inputs, outputs }: SignatureData): FunctionHandle {
    const built = Object.assign(new this.#engine.bindings.Signature(), { key, methodName });
    try {
      for (const input of inputs) built.addInput(input.key, input.name);
      for (const output of outputs) built.addOutput(output.key, output.name);
      return this.#open().compileBuilt(built);
    } finally {
      built.delete();
    }
  }
}
