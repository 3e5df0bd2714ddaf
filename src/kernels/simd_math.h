// Elementary functions of four floats, good to a few units in the last place. All keep NaN. The coefficients are
// minimax fits over the ranges that the comments name.
#pragma once

#include <cstddef>
#include <limits>

#include "kernels/simd.h"

#define SIGRUN_INLINE [[gnu::always_inline]] inline

namespace sigrun::kernels {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

/// A constant that stays outside the loop that uses it. LLVM repeats a visible one at each use, where V8 then builds it
/// from immediates on every iteration.
SIGRUN_INLINE Float4 hoisted(float value) {
  Float4 lanes = splat(value);
  asm("" : "+r"(lanes));
  return lanes;
}

SIGRUN_INLINE Float4 select(Int4 mask, Float4 ifSet, Float4 otherwise) {
#ifdef __wasm_relaxed_simd__
  return wasm_i32x4_relaxed_laneselect(ifSet, otherwise, mask);
#else
  return wasm_v128_bitselect(ifSet, otherwise, mask);
#endif
}

SIGRUN_INLINE Float4 clamp(Float4 x, float low, float high) { return atMost(atLeast(x, hoisted(low)), hoisted(high)); }

// NaN if either is. They are a third of the instructions that f32x4.max and f32x4.min take on x86.
SIGRUN_INLINE Float4 maximum(Float4 a, Float4 b) { return wasm_v128_or(atLeast(a, b), wasm_f32x4_ne(b, b)); }
SIGRUN_INLINE Float4 minimum(Float4 a, Float4 b) { return wasm_v128_or(atMost(a, b), wasm_f32x4_ne(b, b)); }

/// Loads 1 to 4 floats, or 4 if `count` is more, and reads nothing past them. The other lanes are 0.
SIGRUN_INLINE Float4 loadFirst(const float* from, int count) {
  if (count >= 4) return load4(from);
  if (count == 1) return wasm_v128_load32_zero(from);
  const v128_t pair = wasm_v128_load64_zero(from);
  return count == 2 ? pair : wasm_v128_load32_lane(from + 2, pair, 2);
}

/// `value` in the first `count` lanes, and `rest` in the others.
SIGRUN_INLINE Float4 keepFirst(Float4 value, int count, Float4 rest) {
  return select(Int4{0, 1, 2, 3} < count, value, rest);
}

/// Writes `function` of each of `count` floats, `kVectors` vectors to an iteration.
template <int kVectors, typename Function>
SIGRUN_INLINE void mapFloats(const float* input, float* output, size_t count, Function function) {
  int left = static_cast<int>(count);
#pragma clang loop unroll(disable)
  for (; left >= 4 * kVectors; left -= 4 * kVectors, input += 4 * kVectors, output += 4 * kVectors) {
    Float4 results[kVectors];
#pragma clang loop unroll(full)
    for (int i = 0; i < kVectors; ++i) results[i] = function(load4(input + 4 * i));
#pragma clang loop unroll(full)
    for (int i = 0; i < kVectors; ++i) store4(output + 4 * i, results[i]);
  }
#pragma clang loop unroll(disable)
  for (; left > 0; left -= 4, input += 4, output += 4) storeFirst(output, function(loadFirst(input, left)), left);
}

/// Writes `valueAt(offset)` for each multiple of 4 below `length`, and nothing past the row's end.
template <typename ValueAt>
SIGRUN_INLINE void writeRow(float* output, int length, ValueAt valueAt) {
  int offset = 0;
#pragma clang loop unroll(disable)
  for (; offset <= length - 16; offset += 16) {
    for (int i = 0; i < 16; i += 4) store4(output + offset + i, valueAt(offset + i));
  }
#pragma clang loop unroll(disable)
  for (; offset < length; offset += 4) storeFirst(output + offset, valueAt(offset), length - offset);
}

/// The coefficients run from the highest power down.
template <typename... Floats>
SIGRUN_INLINE Float4 polynomial(Float4 x, float leading, Floats... others) {
  Float4 sum = hoisted(leading);
  ((sum = multiplyAdd(sum, x, hoisted(others))), ...);
  return sum;
}

namespace detail {

constexpr float kLog2E = 1.44269504F;
// The high part has few bits, so its product with an exponent is exact.
constexpr float kLn2High = 0.693359375F;
constexpr float kLn2Low = -2.12194440e-4F;

/// x * factor as an integer n, and 2^(n + kExponentOffset), which is 0 at 2^-127 and infinite at 2^128.
template <int kExponentOffset = 0>
struct NearestPower {
  SIGRUN_INLINE NearestPower(Float4 x, float factor) {
    // Adding 1.5 * 2^23 rounds to an integer and leaves it in the low bits, here with the exponent's bias.
    const Float4 shift = hoisted(0x1.8p23F + 127 + kExponentOffset);
    const Float4 shifted = multiplyAdd(x, hoisted(factor), shift);
    power = wasm_i32x4_shl(shifted, 23);
    minusN = shift - shifted;
  }

  /// x - n ln 2
  SIGRUN_INLINE Float4 remainderOf(Float4 x) const {
    return multiplyAdd(minusN, hoisted(kLn2Low), multiplyAdd(minusN, hoisted(kLn2High), x));
  }

  Float4 power;
  Float4 minusN;
};

/// P(X < x) - 1/2 for a standard normal X and |x| <= kNormalLimit.
SIGRUN_INLINE Float4 centredNormalCdf(Float4 x) {
  const Float4 square = x * x;
  return x *
         polynomial(square, 2.35908058e-8F, 6.32371803e-6F, 1.6069664e-4F, 4.62897355e-3F, 3.30295451e-2F,
                    0.398942262F) /
         polynomial(square, 1.21981816e-6F, 7.11733665e-5F, 1.83866406e-3F, 2.81801932e-2F, 0.249459252F, 1.0F);
}

/// Past this the normal distribution's tail is lost in rounding.
constexpr float kNormalLimit = 5.4F;

}  // namespace detail

/// e^x for x <= 89.4. Results that would be subnormal are 0, as in TensorFlow, and as is much quicker.
SIGRUN_INLINE Float4 boundedExp(Float4 x) {
  x = atLeast(x, hoisted(-87.5F));
  // Half the power and twice the polynomial, so that results from 2^127.5 to the largest float are finite.
  const detail::NearestPower<-1> nearest(x, detail::kLog2E);
  return nearest.power * polynomial(nearest.remainderOf(x), 1.6580645e-2F, 8.37958976e-2F, 0.333352714F, 0.999983012F,
                                    1.9999994F, 2.0F);
}

SIGRUN_INLINE Float4 exp4(Float4 x) { return boundedExp(atMost(x, hoisted(89.4F))); }

/// e^x - 1 for x <= 0.
SIGRUN_INLINE Float4 expm1OfNegative(Float4 x) {
  x = atLeast(x, hoisted(-18));
  const detail::NearestPower<> nearest(x, detail::kLog2E);
  const Float4 t = nearest.remainderOf(x);
  const Float4 series = polynomial(t, 1.38825295e-3F, 8.36651679e-3F, 4.16672006e-2F, 0.166665435F, 0.49999997F, 1.0F);
  return multiplyAdd(nearest.power * t, series, nearest.power - hoisted(1));
}

/// Subnormal arguments count as 0, as in TensorFlow.
SIGRUN_INLINE Float4 log4(Float4 x) {
  // x = 2^exponent * (1 + f), with 1 + f in [sqrt(1/2), sqrt(2)).
  const v128_t exponentBits = wasm_i32x4_shr(wasm_i32x4_sub(x, hoisted(0.707106781F)), 23);
  const Float4 f = Float4(wasm_i32x4_sub(x, wasm_i32x4_shl(exponentBits, 23))) - hoisted(1);
  const Float4 exponent = wasm_f32x4_convert_i32x4(exponentBits);
  const Float4 s = f / (f + hoisted(2));
  const Float4 square = s * s;
  const Float4 logMantissa =
      multiplyAdd(s, square * polynomial(square, 0.298722059F, 0.399775267F, 0.666667759F) - f, f);
  Float4 result =
      multiplyAdd(exponent, hoisted(detail::kLn2High), multiplyAdd(exponent, hoisted(detail::kLn2Low), logMantissa));
  result = select(x < hoisted(std::numeric_limits<float>::min()), hoisted(-kInfinity), result);
  // A mask of all ones is a NaN.
  return wasm_v128_or(select(x < hoisted(kInfinity), result, x), x < hoisted(0));
}

SIGRUN_INLINE Float4 log1p4(Float4 x) {
  // The quotient undoes the rounding of the sum.
  const Float4 sum = x + hoisted(1);
  const Float4 rounded = sum - hoisted(1);
  return select((rounded == hoisted(0)) | (x == hoisted(kInfinity)), x, log4(sum) * (x / rounded));
}

/// 1 / (1 + e^-x)
SIGRUN_INLINE Float4 sigmoid4(Float4 x) {
  x = clamp(x, -88, 20);
  const detail::NearestPower<> nearest(x, -detail::kLog2E);
  const Float4 f = multiplyAdd(x, hoisted(-detail::kLog2E), nearest.minusN);
  // 2^f is nearly (even + odd) / (even - odd) on [-1/2, 1/2], and that division merges with the sigmoid's own.
  const Float4 even = multiplyAdd(f, f, hoisted(25.0389148F));
  const Float4 odd = f * hoisted(8.67777283F);
  const Float4 denominator = even - odd;
  return denominator / multiplyAdd(nearest.power, even + odd, denominator);
}

SIGRUN_INLINE Float4 tanh4(Float4 x) {
  // The fit is over [0, 9]. By 10 it has passed 1, so that large arguments give exactly that.
  x = clamp(x, -10, 10);
  const Float4 square = x * x;
  const Float4 ratio = x * polynomial(square, 1.33545148e-8F, 2.06089771e-5F, 3.49558168e-3F, 0.133810207F, 1.0F) /
                       polynomial(square, 7.77649859e-7F, 3.28562426e-4F, 2.58769579e-2F, 0.467143357F, 1.0F);
  return clamp(ratio, -1, 1);
}

SIGRUN_INLINE Float4 erf4(Float4 x) {
  // A little past the fit's range it has passed 1, so that large arguments give exactly that.
  const Float4 half = detail::centredNormalCdf(clamp(x * hoisted(1.41421356F), -6, 6));
  return clamp(half + half, -1, 1);
}

SIGRUN_INLINE Float4 gelu4(Float4 x) {
  const Float4 bounded = atLeast(x, hoisted(-detail::kNormalLimit));
  return bounded * (detail::centredNormalCdf(atMost(bounded, hoisted(detail::kNormalLimit))) + hoisted(0.5F));
}

/// x < 0 ? slope * x : x
SIGRUN_INLINE Float4 leakyRelu4(Float4 x, Float4 slope) {
  return multiplyAdd(atMost(x, hoisted(0)), slope, atLeast(x, hoisted(0)));
}

}  // namespace sigrun::kernels
