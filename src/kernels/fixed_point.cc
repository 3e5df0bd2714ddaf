#include "kernels/fixed_point.h"

#include <wasm_simd128.h>

#include <iterator>

namespace sigrun::kernels {
namespace {

using Fixed8 = int16_t __attribute__((vector_size(16)));

constexpr int kFractionBits = 15;
/// The nearest to 1 that a number without integer bits gets.
constexpr int16_t kAlmostOne = INT16_MAX;

constexpr int16_t fixed(double value, int integerBits = 0) {
  return static_cast<int16_t>(value * (1 << (kFractionBits - integerBits)) + (value < 0 ? -0.5 : 0.5));
}

Fixed8 all(int value) { return wasm_i16x8_splat(static_cast<int16_t>(value)); }
Fixed8 choose(Fixed8 mask, Fixed8 ifSet, Fixed8 otherwise) { return wasm_v128_bitselect(ifSet, otherwise, mask); }
/// The product has the integer bits of both.
Fixed8 multiply(Fixed8 a, Fixed8 b) { return wasm_i16x8_q15mulr_sat(a, b); }
Fixed8 twice(Fixed8 x) { return wasm_i16x8_add_sat(x, x); }
/// Rounds ties away from zero. A comparison gives -1 where it holds.
Fixed8 shiftDown(Fixed8 x, int bits) { return (x + all(1 << (bits - 1)) + (x < 0)) >> all(bits); }

/// For x in [-1/4, 0), by the Taylor series around -1/8.
Fixed8 expNearZero(Fixed8 x) {
  const Fixed8 atCentre = all(fixed(0.8824969025845955));
  const Fixed8 d = x + all(fixed(0.125));
  const Fixed8 square = multiply(d, d);
  const Fixed8 higherTerms = shiftDown(multiply(square, square), 2) + multiply(square, d);
  const Fixed8 series = d + shiftDown(multiply(higherTerms, all(fixed(1.0 / 3))) + square, 1);
  return wasm_i16x8_add_sat(atCentre, multiply(atCentre, series));
}

/// For x < 0. Each bit of its whole quarters is one more factor.
Fixed8 expOfNegative(Fixed8 x, int integerBits) {
  // exp(-1/4), exp(-1/2), and so on. The later ones round to 0.
  constexpr int16_t kFactors[] = {fixed(0.7788007830714049), fixed(0.6065306597126334),  fixed(0.36787944117144233),
                                  fixed(0.1353352832366127), fixed(0.01831563888873418), fixed(0.00033546262790251185)};
  const int quarter = 1 << (kFractionBits - integerBits - 2);
  const Fixed8 rest = (x & all(quarter - 1)) - all(quarter);
  const Fixed8 quarters = rest - x;
  Fixed8 result = expNearZero(rest << all(integerBits));
  for (int bit = 0; bit < integerBits + 2; ++bit) {
    const Fixed8 factor = all(bit < std::size(kFactors) ? kFactors[bit] : 0);
    result = choose((quarters & all(quarter << bit)) != 0, multiply(result, factor), result);
  }
  return result;
}

/// 2 / (1 + x) with 2 integer bits, for x in [0, 1), by three steps of Newton's method.
Fixed8 twoOverOnePlus(Fixed8 x) {
  const Fixed8 halfSum = wasm_u16x8_avgr(x, all(kAlmostOne));
  Fixed8 estimate = all(fixed(48.0 / 17, 2)) + multiply(halfSum, all(fixed(-32.0 / 17, 2)));
  for (int step = 0; step < 3; ++step) {
    estimate += twice(twice(multiply(estimate, all(fixed(1, 2)) - multiply(halfSum, estimate))));
  }
  return estimate;
}

Fixed8 negativeMagnitude(Fixed8 x) { return choose(x < 0, x, -x); }

}  // namespace

void fixedPointSigmoid(int16_t* values, int count, int integerBits) {
  for (int start = 0; start < count; start += 8) {
    const Fixed8 x = wasm_v128_load(values + start);
    const Fixed8 ofMagnitude = twice(twoOverOnePlus(expOfNegative(negativeMagnitude(x), integerBits)));
    const Fixed8 result = choose(x < 0, all(kAlmostOne) - ofMagnitude, ofMagnitude);
    wasm_v128_store(values + start, choose(x == 0, all(fixed(0.5)), result));
  }
}

void fixedPointTanh(int16_t* values, int count, int integerBits) {
  for (int start = 0; start < count; start += 8) {
    const Fixed8 x = wasm_v128_load(values + start);
    // With one more integer bit, the same bits stand for twice the number.
    const Fixed8 exponential = expOfNegative(negativeMagnitude(x), integerBits + 1);
    const Fixed8 ofMagnitude = twice(twice(twoOverOnePlus(exponential) - all(fixed(1, 2))));
    wasm_v128_store(values + start, choose(x < 0, -ofMagnitude, ofMagnitude) & (x != 0));
  }
}

}  // namespace sigrun::kernels
