// Which of the four WebAssembly modules this JavaScript engine runs best.
import { platform } from '#platform';

export type Variant = 'simd' | 'simd-threads' | 'relaxed' | 'relaxed-threads';

const PAGES_IN_16_MB = 256;
const PAGES_IN_4_GB = 65536;

/** `(module (func (param v128) (result v128) (i32x4.relaxed_trunc_f32x4_s (local.get 0))))` */
// prettier-ignore
const RELAXED_SIMD_PROBE = [
  0x00, 0x61, 0x73, 0x6d, 0x01, 0x00, 0x00, 0x00, // magic, version
  0x01, 0x06, 0x01, 0x60, 0x01, 0x7b, 0x01, 0x7b, // types
  0x03, 0x02, 0x01, 0x00, // functions
  0x0a, 0x09, 0x01, 0x07, 0x00, 0x20, 0x00, 0xfd, 0x81, 0x02, 0x0b, // code
];

function createSharedMemory(): WebAssembly.Memory {
  return new WebAssembly.Memory({ initial: PAGES_IN_16_MB, maximum: PAGES_IN_4_GB, shared: true });
}

let chosen: Variant | undefined;
/** The memory that showed that threads are possible. A phone may have addresses for only one. */
let spareMemory: WebAssembly.Memory | undefined;

/** Pages that are not cross-origin isolated have no shared memory, and some phones have too little. */
function canShareMemory(): boolean {
  if (typeof SharedArrayBuffer === 'undefined') return false;
  try {
    spareMemory = createSharedMemory();
    return true;
  } catch {
    return false;
  }
}

export function chooseVariant(): Variant {
  if (!chosen) {
    const isRelaxed = !platform.prefersPlainSimd && WebAssembly.validate(new Uint8Array(RELAXED_SIMD_PROBE));
    const instructions = isRelaxed ? 'relaxed' : 'simd';
    chosen = canShareMemory() ? `${instructions}-threads` : instructions;
  }
  return chosen;
}

/** A new memory for a module with threads. */
export function takeSharedMemory(): WebAssembly.Memory {
  const memory = spareMemory ?? createSharedMemory();
  spareMemory = undefined;
  return memory;
}

export function hasThreads(variant: Variant): boolean {
  return variant.endsWith('-threads');
}
