// Compiles and starts the WebAssembly module on first use.
import { platform } from '#platform';
import { Engine, loadGlue, type EngineCode } from './engine.js';
import { reserveWorkers } from './threads.js';
import { chooseVariant, hasThreads } from './variant.js';

type WasmUrl = string | URL | undefined;

const codes = new Map<string, Promise<EngineCode>>();
const engines = new Map<string, Promise<Engine>>();

/** A failure is forgotten, so that the next load tries again. */
function once<T>(results: Map<string, Promise<T>>, wasmUrl: WasmUrl, create: () => Promise<T>): Promise<T> {
  const key = String(wasmUrl);
  let result = results.get(key);
  if (!result) {
    results.set(key, (result = create()));
    result.catch(() => results.delete(key));
  }
  return result;
}

function threadScriptOf(wasmUrl: WasmUrl): string | undefined {
  return hasThreads(chooseVariant()) ? platform.locateAsset('thread.js', wasmUrl) : undefined;
}

export function engineCode(wasmUrl: WasmUrl): Promise<EngineCode> {
  return once(codes, wasmUrl, async () => {
    const variant = chooseVariant();
    const module = await platform.compile(platform.locateAsset(`sigrun-${variant}.wasm`, wasmUrl));
    return { variant, module, threadScript: threadScriptOf(wasmUrl) };
  });
}

/** The engine that the models of this thread share. */
export async function sharedEngine(wasmUrl: WasmUrl, threads: number): Promise<Engine> {
  const starting = once(engines, wasmUrl, async () => {
    const [code] = await Promise.all([engineCode(wasmUrl), loadGlue(chooseVariant())]);
    return Engine.start(code);
  });
  const threadScript = threadScriptOf(wasmUrl);
  if (threadScript) reserveWorkers(threadScript, threads - 1);
  const engine = await starting;
  if (!engine.hasTrapped) return engine;
  engines.delete(String(wasmUrl));
  return sharedEngine(wasmUrl, threads);
}
