// Moving the channels of float and 8-bit pixels in and out of registers, for the pooling and resizing kernels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "kernels/simd.h"

namespace sigrun::kernels {

inline Float4 loadAsFloats(const float* from) { return load4(from); }
inline Float4 loadAsFloats(const int8_t* from) {
  return wasm_f32x4_convert_i32x4(wasm_i32x4_extend_low_i16x8(wasm_i16x8_load8x8(from)));
}
inline Float4 loadAsFloats(const uint8_t* from) {
  return wasm_f32x4_convert_i32x4(wasm_u32x4_extend_low_u16x8(wasm_u16x8_load8x8(from)));
}

/// The four values as elements of T, in the first lanes. Integers are rounded half away from zero, and must fit.
template <typename T>
v128_t floatsAs(Float4 values) {
  if constexpr (std::is_same_v<T, float>) {
    return values;
  } else {
    // Adding 1.5 * 2^23 rounds to the nearest integer and leaves it in the low bits. The factor first moves a tie
    // just past the middle.
    const v128_t rounded = values * (1 + 0x1p-23f) + 0x1.8p23f;
    return wasm_i8x16_shuffle(rounded, rounded, 0, 4, 8, 12, 0, 4, 8, 12, 0, 4, 8, 12, 0, 4, 8, 12);
  }
}

/// Stores the first `count` bytes, up to 16.
[[gnu::always_inline]] inline void storeBytes(void* destination, v128_t bytes, size_t count) {
  auto* to = static_cast<std::byte*>(destination);
  if (count == 16) return wasm_v128_store(to, bytes);
  if (count & 8) {
    wasm_v128_store64_lane(to, bytes, 0);
    bytes = wasm_i64x2_shuffle(bytes, bytes, 1, 1);
    to += 8;
  }
  if (count & 4) {
    wasm_v128_store32_lane(to, bytes, 0);
    bytes = wasm_u64x2_shr(bytes, 32);
    to += 4;
  }
  if (count & 2) {
    wasm_v128_store16_lane(to, bytes, 0);
    bytes = wasm_u32x4_shr(bytes, 16);
    to += 2;
  }
  if (count & 1) wasm_v128_store8_lane(to, bytes, 0);
}

}  // namespace sigrun::kernels
