// For kernels that keep a tile of sums in registers.
#pragma once

#include "kernels/simd.h"

/// A tile's arrays stay in registers only if every loop over them is unrolled.
#define SIGRUN_UNROLL _Pragma("clang loop unroll(full)")
/// Unrolling the loop along the sum makes V8 hoist loads, and spill.
#define SIGRUN_NO_UNROLL _Pragma("clang loop unroll(disable)")

namespace sigrun::kernels {

#ifdef __wasm_relaxed_simd__
constexpr bool kHasFusedMultiplyAdd = true;
#else
constexpr bool kHasFusedMultiplyAdd = false;
#endif

/// Hides where a pointer came from. LLVM would else turn several pointers that advance together into one index and an
/// addition per access, and lose the constant offsets that are free in a WebAssembly load.
template <typename T>
[[gnu::always_inline]] inline T* opaque(T* pointer) {
  asm("" : "+r"(pointer));
  return pointer;
}

inline void transpose4x4(Float4 (&rows)[4]) {
  const Float4 low01 = __builtin_shufflevector(rows[0], rows[1], 0, 4, 1, 5);
  const Float4 high01 = __builtin_shufflevector(rows[0], rows[1], 2, 6, 3, 7);
  const Float4 low23 = __builtin_shufflevector(rows[2], rows[3], 0, 4, 1, 5);
  const Float4 high23 = __builtin_shufflevector(rows[2], rows[3], 2, 6, 3, 7);
  rows[0] = __builtin_shufflevector(low01, low23, 0, 1, 4, 5);
  rows[1] = __builtin_shufflevector(low01, low23, 2, 3, 6, 7);
  rows[2] = __builtin_shufflevector(high01, high23, 0, 1, 4, 5);
  rows[3] = __builtin_shufflevector(high01, high23, 2, 3, 6, 7);
}

}  // namespace sigrun::kernels
