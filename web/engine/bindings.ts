// The types of what bindings/ exports through Embind.
import type { ErrorCode } from '../errors.js';
import type { ModelFormat, Profile, SignatureOps, StepProfile } from '../model/types.js';
import type { SignatureData } from '../signature.js';

interface Handle {
  delete(): void;
}

export interface ModelSummary {
  readonly format: ModelFormat;
  readonly tagSets: readonly (readonly string[])[];
  readonly signatures: readonly SignatureData[];
  readonly defaultKey: string;
  readonly threads: number;
  readonly memoryBytes: number;
}

export interface MeasuredProfile extends Omit<Profile, 'steps'> {
  readonly steps: readonly Omit<StepProfile, 'share' | 'shareOfPeak'>[];
}

export interface TensorListHandle extends Handle {
  reserve(count: number): number;
  clear(): void;
}

export interface SignatureHandle extends Handle {
  key: string;
  methodName: string;
  addInput(key: string, name: string): void;
  addOutput(key: string, name: string): void;
}

export interface FunctionHandle extends Handle {
  signature(): SignatureData;
  allocateInputs(tensors: TensorListHandle): void;
  call(tensors: TensorListHandle, timeoutMs: number): void;
  profile(inputs: TensorListHandle): MeasuredProfile;
}

export interface ModelHandle extends Handle {
  summarize(): ModelSummary;
  usedBytes(): number;
  inventory(key: string): Omit<SignatureOps, 'key'>;
  attachedArchive(): Uint8Array;
  compileSaved(key: string): FunctionHandle;
  compileBuilt(signature: SignatureHandle): FunctionHandle;
}

/** The core calls these, and they must not throw. */
export interface HostFiles {
  size(path: string): number | undefined;
  /** Copies a range of a file into the heap. Gives the reason if that fails. */
  read(path: string, offset: number, address: number, length: number): string | undefined;
}

export interface LoaderHandle extends Handle {
  open(entry: string, tags: readonly string[] | undefined): void;
  nextFiles(): string[];
  finish(): ModelHandle;
}

export interface Bindings {
  readonly TensorList: new () => TensorListHandle;
  readonly Signature: new () => SignatureHandle;
  readonly Loader: new (files: HostFiles, threads: number, maxMemory: number, timeoutMs: number) => LoaderHandle;
  readonly wasmMemory: WebAssembly.Memory;
  /** Makes calls that have a timeout ask `isCancelled` of the settings. */
  enableCancellation(): void;
  stackSave(): number;
  stackRestore(pointer: number): void;
}

/** As much of a web worker as Emscripten needs to run a thread in it. */
export interface ThreadWorker {
  postMessage(message: unknown): void;
  onmessage?: (event: { data: unknown }) => void;
}

export interface ModuleSettings {
  instantiateWasm(
    imports: WebAssembly.Imports,
    receive: (instance: WebAssembly.Instance, module: WebAssembly.Module) => void,
  ): void;
  wasmMemory?: WebAssembly.Memory;
  onError(code: ErrorCode, message: string): void;
  isCancelled: (() => boolean) | undefined;
  startThread(): ThreadWorker | undefined;
}

export type ModuleFactory = (settings?: ModuleSettings) => Promise<Bindings>;
