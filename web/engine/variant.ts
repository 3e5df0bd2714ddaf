// Which of the four WebAssembly modules this JavaScript engine runs best.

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

/** The memory of a module with threads. Pages that are not cross-origin isolated, and some phones, have none. */
export function createSharedMemory(): WebAssembly.Memory | undefined {
  if (typeof SharedArrayBuffer === 'undefined') return undefined;
  try {
    return new WebAssembly.Memory({ initial: PAGES_IN_16_MB, maximum: PAGES_IN_4_GB, shared: true });
  } catch {
    return undefined;
  }
}

export function chooseVariant(): Variant {
  const instructions = WebAssembly.validate(new Uint8Array(RELAXED_SIMD_PROBE)) ? 'relaxed' : 'simd';
  return createSharedMemory() ? `${instructions}-threads` : instructions;
}

export function hasThreads(variant: Variant): boolean {
  return variant.endsWith('-threads');
}
