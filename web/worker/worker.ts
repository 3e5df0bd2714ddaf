// The script of the worker that holds one model.
import { platform } from '#platform';
import { Engine } from '../engine/engine.js';
import { NativeModel, type GetFiles } from '../engine/native-model.js';
import { toSigrunError } from '../errors.js';
import type { FileData } from '../files/folder.js';
import type { TensorData } from '../tensor/tensor.js';
import { watch } from './cancellation.js';
import { buffersOf, type FromWorker, type Requests, type ToWorker } from './protocol.js';

const port = platform.parentPort<FromWorker, ToWorker>();
let engine: Engine;
let model: NativeModel;
let isCancelled: (() => boolean) | undefined;
let receiveFiles: ((files: (FileData | undefined)[]) => void) | undefined;

const getFiles: GetFiles = (paths) =>
  new Promise((resolve) => {
    receiveFiles = resolve;
    port.post({ type: 'need-files', paths });
  });

const requests: Requests = {
  async start(code) {
    engine = await Engine.start(code, () => isCancelled?.() ?? false);
  },
  async load(settings) {
    model = await NativeModel.load(engine, getFiles, settings);
    return model.summary;
  },
  compile: (target) => model.compile(target),
  call: (id, inputs, timeoutMs) => model.call(id, inputs, timeoutMs),
  profile: (id, inputs) => model.profile(id, inputs),
  inspect: () => model.inspect(),
  attachedArchive: () => model.attachedArchive(),
};

async function answer(method: keyof Requests, args: readonly unknown[]): Promise<void> {
  try {
    const value = await (requests[method] as (...args: readonly unknown[]) => unknown)(...args);
    port.post({ type: 'result', value }, method === 'call' ? buffersOf(value as TensorData[]) : []);
  } catch (error) {
    const { code, message } = toSigrunError(error, 'execution', "the model's worker failed");
    port.post({ type: 'error', code, message });
  }
}

port.listen((message) => {
  if (message.type === 'request') {
    isCancelled = message.token && watch(message.token);
    void answer(message.method, message.args);
  } else {
    receiveFiles?.(message.files);
    // The settled promise would keep the files in memory.
    receiveFiles = undefined;
  }
});
