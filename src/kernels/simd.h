// Four floats in a register. Arithmetic operators work on them lane by lane.
#pragma once

#include <wasm_simd128.h>

#include <cstdint>

namespace sigrun::kernels {

using Float4 = float __attribute__((vector_size(16)));
using Int4 = int32_t __attribute__((vector_size(16)));

inline Float4 load4(const float* from) { return wasm_v128_load(from); }
inline Float4 loadSplat(const float* from) { return wasm_v128_load32_splat(from); }
inline Float4 splat(float value) { return wasm_f32x4_splat(value); }
inline void store4(float* to, Float4 value) { wasm_v128_store(to, value); }

/// Stores the first `count` lanes: all if it is 4 or more, none if it is 0 or less.
inline void storeFirst(float* to, Float4 value, int count) {
  if (count >= 4) return store4(to, value);
  if (count >= 1) to[0] = value[0];
  if (count >= 2) to[1] = value[1];
  if (count >= 3) to[2] = value[2];
}

/// a * b + c, with one rounding or two.
inline Float4 multiplyAdd(Float4 a, Float4 b, Float4 c) {
#ifdef __wasm_relaxed_simd__
  return wasm_f32x4_relaxed_madd(a, b, c);
#else
  return a * b + c;
#endif
}

// Each is one instruction on x86, and keeps a NaN in `value`.
inline Float4 atLeast(Float4 value, Float4 bound) { return wasm_f32x4_pmax(value, bound); }
inline Float4 atMost(Float4 value, Float4 bound) { return wasm_f32x4_pmin(value, bound); }

inline float sumOfLanes(Float4 value) { return (value[0] + value[2]) + (value[1] + value[3]); }

}  // namespace sigrun::kernels
