#include "kernels/byte_elementwise.h"

#include <algorithm>
#include <cmath>

#include "kernels/byte_rounding.h"
#include "kernels/registers.h"

namespace sigrun::kernels {
namespace {

constexpr int kBytesPerVector = 16;

/// Reads bytes as their distances from the zero point.
class StepReader {
 public:
  explicit StepReader(const ByteFormat& format)
      : toUnsigned_(wasm_u8x16_splat(-format.lowest())),
        zeroPoint_(wasm_i16x8_splat(static_cast<int16_t>(format.zeroPoint - format.lowest()))) {}

  SIGRUN_INLINE void read(const uint8_t* from, Float4 (&steps)[4]) const {
    const v128_t bytes = wasm_v128_xor(wasm_v128_load(from), toUnsigned_);
    const v128_t low = wasm_i16x8_sub(wasm_u16x8_extend_low_u8x16(bytes), zeroPoint_);
    const v128_t high = wasm_i16x8_sub(wasm_u16x8_extend_high_u8x16(bytes), zeroPoint_);
    steps[0] = wasm_f32x4_convert_i32x4(wasm_i32x4_extend_low_i16x8(low));
    steps[1] = wasm_f32x4_convert_i32x4(wasm_i32x4_extend_high_i16x8(low));
    steps[2] = wasm_f32x4_convert_i32x4(wasm_i32x4_extend_low_i16x8(high));
    steps[3] = wasm_f32x4_convert_i32x4(wasm_i32x4_extend_high_i16x8(high));
  }

 private:
  v128_t toUnsigned_;
  v128_t zeroPoint_;
};

/// `combine` takes the steps of both operands, and gives those of the result plus kRoundingBias.
template <typename Combine>
void combineWith(const ByteArithmetic& arithmetic, const uint8_t* left, const uint8_t* right, uint8_t* output,
                 int count, Combine combine) {
  const StepReader leftReader(arithmetic.left);
  const StepReader rightReader(arithmetic.right);
  const ByteRounding rounding(arithmetic.result);
  for (size_t start = 0; start < count; start += kBytesPerVector) {
    Float4 a[4];
    Float4 b[4];
    leftReader.read(left + start, a);
    rightReader.read(right + start, b);
    const v128_t bytes =
        rounding.narrow(combine(a[0], b[0]), combine(a[1], b[1]), combine(a[2], b[2]), combine(a[3], b[3]));
    storeBytes(output + start, bytes, static_cast<int>(count - start));
  }
}

}  // namespace

void quantizeBytes(const float* input, const ByteFormat& format, uint8_t* output, int count) {
  const ByteRounding rounding({format});
  const Float4 scale = splat(format.scale);
  const Float4 bias = hoisted(kRoundingBias);
  for (int start = 0; start < count; start += kBytesPerVector) {
    const auto steps = [&](int offset) { return load4(input + start + offset) / scale + bias; };
    storeBytes(output + start, rounding.narrow(steps(0), steps(4), steps(8), steps(12)), count - start);
  }
}

void dequantizeBytes(const uint8_t* input, const ByteFormat& format, float* output, int count) {
  const StepReader reader(format);
  const Float4 scale = splat(format.scale);
  for (int start = 0; start < count; start += kBytesPerVector) {
    Float4 steps[4];
    reader.read(input + start, steps);
    SIGRUN_UNROLL
    for (int part = 0; part < 4; ++part) {
      storeFirst(output + start + 4 * part, steps[part] * scale, count - start - 4 * part);
    }
  }
}

ByteFormat formatSpanning(const float* values, int count) {
  Float4 lows = {};
  Float4 highs = {};
  Float4 nanUnlessFinite = {};
  for (int start = 0; start < count; start += 4) {
    const Float4 value = loadFirst(values + start, count - start);
    lows = atMost(lows, value);
    highs = atLeast(highs, value);
    nanUnlessFinite += value - value;
  }
  if (std::isnan(sumOfLanes(nanUnlessFinite))) return {.scale = NAN};
  const double low = std::min({lows[0], lows[1], lows[2], lows[3]});
  const double high = std::max({highs[0], highs[1], highs[2], highs[3]});
  const auto scale = static_cast<float>((high - low) / UINT8_MAX);
  if (!std::isnormal(scale)) return {};
  return {.scale = scale, .zeroPoint = INT8_MIN + static_cast<int32_t>(std::nearbyint(-low / scale))};
}

void lookUpBytes(const uint8_t* input, const uint8_t* table, uint8_t* output, int count) {
#pragma clang loop unroll_count(8) vectorize(disable)
  for (int index = 0; index < count; ++index) output[index] = table[input[index]];
}

void combineBytes(const ByteArithmetic& arithmetic, const uint8_t* left, const uint8_t* right, uint8_t* output,
                  int count) {
  const float leftScale = arithmetic.left.scale / arithmetic.result.format.scale;
  const Float4 bias = hoisted(kRoundingBias);
  if (arithmetic.kind == ByteArithmetic::Kind::kMultiply) {
    const Float4 scale = splat(leftScale * arithmetic.right.scale);
    return combineWith(arithmetic, left, right, output, count,
                       [=](Float4 a, Float4 b) { return multiplyAdd(a * b, scale, bias); });
  }
  const float rightScale = arithmetic.right.scale / arithmetic.result.format.scale;
  const Float4 leftScales = splat(leftScale);
  const Float4 rightScales = splat(arithmetic.kind == ByteArithmetic::Kind::kAdd ? rightScale : -rightScale);
  combineWith(arithmetic, left, right, output, count,
              [=](Float4 a, Float4 b) { return multiplyAdd(a, leftScales, b * rightScales) + bias; });
}

}  // namespace sigrun::kernels
