// Frees the models that are garbage collected without close().

/** A program that holds more models than this may be leaving them to the garbage collector. */
const USUAL_OPEN_MODELS = 8;
/** What a model takes beyond its tensors, roughly. */
const OVERHEAD_BYTES = 2 ** 20;
const MAX_BALLAST_BYTES = 2 ** 28;

export interface Backend {
  close(): void;
}

let openModels = 0;

function close(backend: Backend): void {
  openModels--;
  backend.close();
}

const registry = new FinalizationRegistry(close);

/**
 * The collector does not see the memory behind a model, and would have no reason to run. So each further model holds a
 * buffer of its size. That is never touched, and so takes addresses but no memory.
 */
const ballast = new WeakMap<object, ArrayBuffer>();

export function closeWhenCollected(model: object, backend: Backend, memoryBytes: number): void {
  registry.register(model, backend, model);
  if (++openModels <= USUAL_OPEN_MODELS) return;
  ballast.set(model, new ArrayBuffer(Math.min(memoryBytes + OVERHEAD_BYTES, MAX_BALLAST_BYTES)));
}

export function closeNow(model: object, backend: Backend): void {
  registry.unregister(model);
  ballast.delete(model);
  close(backend);
}

/** Finalizers run only between tasks, and a loop of loads from memory or disk would never end its task. */
export async function letFinalizersRun(): Promise<void> {
  if (openModels > USUAL_OPEN_MODELS) await new Promise((resolve) => setTimeout(resolve));
}
