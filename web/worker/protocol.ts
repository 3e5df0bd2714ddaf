// The messages between a WorkerClient and its worker. One request is under way at a time, so replies need no ids.
import type { ModelSummary } from '../engine/bindings.js';
import type { EngineCode } from '../engine/engine.js';
import type { ImportSettings, NativeModel } from '../engine/native-model.js';
import type { ErrorCode } from '../errors.js';
import type { FileData } from '../files/folder.js';
import type { TensorData } from '../tensor/tensor.js';
import type { CancelToken } from './cancellation.js';

export interface Requests extends Pick<NativeModel, 'compile' | 'call' | 'profile' | 'inspect' | 'attachedArchive'> {
  start(code: EngineCode): Promise<void>;
  load(settings: ImportSettings): Promise<ModelSummary>;
}

export type ToWorker =
  | {
      readonly type: 'request';
      readonly method: keyof Requests;
      readonly args: readonly unknown[];
      readonly token: CancelToken | undefined;
    }
  | { readonly type: 'files'; readonly files: (FileData | undefined)[] };

export type FromWorker =
  | { readonly type: 'result'; readonly value: unknown }
  | { readonly type: 'error'; readonly code: ErrorCode; readonly message: string }
  | { readonly type: 'need-files'; readonly paths: readonly string[] };

/** For a transfer list. */
export function buffersOf(tensors: readonly TensorData[]): ArrayBuffer[] {
  const arrays = tensors.flatMap((tensor): ArrayBufferView[] =>
    tensor.dtype === 'string' ? [tensor.elements.ends, tensor.elements.bytes] : [tensor.elements],
  );
  return arrays.map(({ buffer }) => buffer as ArrayBuffer);
}
