// From floats to bytes, as the integer kernels end.
#pragma once

#include <bit>

#include "kernels/byte_format.h"
#include "kernels/simd_math.h"

namespace sigrun::kernels {

/// Adding this to a float of less than 2^22 rounds it to an integer, ties to even, which the sum's low bits then hold.
constexpr float kRoundingBias = 0x1.8p23F;

/// Clamps and narrows numbers of steps from the zero point, to which kRoundingBias has been added.
class ByteRounding {
 public:
  explicit ByteRounding(const ByteResult& result)
      : lowestBits_(wasm_i32x4_splat(std::bit_cast<int32_t>(kRoundingBias) + result.min - result.format.zeroPoint)),
        range_(wasm_u8x16_splat(result.max - result.min)),
        min_(wasm_u8x16_splat(result.min)) {}

  SIGRUN_INLINE v128_t narrow(Float4 a, Float4 b, Float4 c, Float4 d) const {
    const v128_t low = wasm_i16x8_narrow_i32x4(aboveMin(a), aboveMin(b));
    const v128_t high = wasm_i16x8_narrow_i32x4(aboveMin(c), aboveMin(d));
    return wasm_i8x16_add(wasm_u8x16_min(wasm_u8x16_narrow_i16x8(low, high), range_), min_);
  }

 private:
  /// The bits of positive floats are ordered as they are, and those of negative ones are below them all.
  SIGRUN_INLINE v128_t aboveMin(Float4 biased) const {
    return wasm_i32x4_sub(wasm_i32x4_max(biased, lowestBits_), lowestBits_);
  }

  v128_t lowestBits_;
  v128_t range_;
  v128_t min_;
};

/// Stores the first `count` bytes, or all if it is 16 or more.
SIGRUN_INLINE void storeBytes(uint8_t* to, v128_t bytes, int count) {
  if (count >= 16) return wasm_v128_store(to, bytes);
  uint8_t lanes[16];
  wasm_v128_store(lanes, bytes);
  for (int index = 0; index < count; ++index) to[index] = lanes[index];
}

}  // namespace sigrun::kernels
