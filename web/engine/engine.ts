import { SigrunError, toSigrunError, type ErrorCode } from '../errors.js';
import type { Bindings, ModuleFactory, ModuleSettings } from './bindings.js';
import { Exchange } from './exchange.js';
import { takeWorker } from './threads.js';
import { takeSharedMemory, hasThreads, type Variant } from './variant.js';

/** All that it takes to start an engine. It can be posted to a worker. */
export interface EngineCode {
  readonly variant: Variant;
  readonly module: WebAssembly.Module;
  readonly threadScript: string | undefined;
}

/** Emscripten's JavaScript for a module. */
export async function loadGlue(variant: Variant): Promise<ModuleFactory> {
  try {
    return (await (hasThreads(variant) ? import('glue:threads') : import('glue:single'))).default;
  } catch (error) {
    throw toSigrunError(error, 'network', "could not load one of sigrun's scripts");
  }
}

function isCppException(error: unknown): boolean {
  return Object.prototype.toString.call(error) === '[object WebAssembly.Exception]';
}

/** A running WebAssembly module. Any number of models share one. */
export class Engine {
  readonly bindings: Bindings;
  readonly exchange: Exchange;
  /** After a trap, which is a bug in sigrun, new models get a new engine. */
  hasTrapped = false;
  readonly #stackBase: number;
  /** What the running function has reported: see bindings/guard.h. */
  #reported?: [ErrorCode, string];

  private constructor(bindings: Bindings) {
    this.bindings = bindings;
    this.#stackBase = bindings.stackSave();
    this.exchange = new Exchange(bindings, (result) => this.check(result));
  }

  /** @param isCancelled Asked between the ops of a call that has a timeout. */
  static async start({ variant, module, threadScript }: EngineCode, isCancelled?: () => boolean): Promise<Engine> {
    let engine: Engine;
    try {
      const createModule = await loadGlue(variant);
      const bindings = await new Promise<Bindings>((resolve, reject) => {
        const settings: ModuleSettings = {
          instantiateWasm(imports, receive) {
            WebAssembly.instantiate(module, imports)
              .then((instance) => receive(instance, module))
              .catch(reject);
          },
          wasmMemory: hasThreads(variant) ? takeSharedMemory() : undefined,
          onError: (...report) => void (engine.#reported = report),
          isCancelled,
          startThread: () => (threadScript ? takeWorker(threadScript) : undefined),
        };
        createModule(settings).then(resolve, reject);
      });
      if (isCancelled) bindings.enableCancellation();
      return (engine = new Engine(bindings));
    } catch (error) {
      throw toSigrunError(
        error,
        'execution',
        `could not start sigrun-${variant}.wasm; is it of this version of sigrun?`,
      );
    }
  }

  /** Passes on the result of a bound function, unless that failed. */
  check<T>(result: T): T {
    const report = this.#reported;
    if (!report) return result;
    this.#reported = undefined;
    throw new SigrunError(...report);
  }

  /** Runs code that calls into the module, and lets nothing but a SigrunError out. */
  run<T>(action: () => T): T {
    try {
      return this.check(action());
    } catch (error) {
      if (error instanceof SigrunError) throw error;
      this.bindings.stackRestore(this.#stackBase);
      // Embind copies string arguments before the guard is in place, and only a full heap makes that throw.
      if (isCppException(error)) throw new SigrunError('limit', 'out of memory: WebAssembly has at most 4 GB');
      this.hasTrapped ||= error instanceof WebAssembly.RuntimeError;
      throw toSigrunError(error, 'execution', 'WebAssembly stopped');
    }
  }
}
