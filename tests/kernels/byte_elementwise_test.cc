#include "kernels/byte_elementwise.h"

#include <catch2/catch_test_macros.hpp>

#include "ops/quantized/quantization_attributes.h"
#include "support/bytes.h"

namespace sigrun::kernels {
namespace {

using namespace testing;
using ops::bytesOf;
using ops::mutableBytesOf;

double realAt(const Tensor& bytes, const ByteFormat& format, int index) {
  return double{format.scale} * (byteAt(bytes, index) - format.zeroPoint);
}

TEST_CASE("quantising gives the nearest step, and dequantising its value", "[integer]") {
  Random random(1);
  for (int trial = 0; trial < 100; ++trial) {
    const ByteFormat format = randomFormat(random);
    const int count = random.integer(1, 70);
    Tensor reals = random.floats({count}, -10, 10);
    reals.mutableData<float>()[0] = random.pick({-INFINITY, -1e30F, -1e6F, 1e6F, INFINITY});
    Tensor bytes = randomBytes(random, format, count + 1);
    const int guard = byteAt(bytes, count);
    Tensor back(DataType::kFloat, {count});
    quantizeBytes(reals.data<float>(), format, mutableBytesOf(bytes), count);
    dequantizeBytes(bytesOf(bytes), format, back.mutableData<float>(), count);
    REQUIRE(byteAt(bytes, count) == guard);
    for (int index = 0; index < count; ++index) {
      REQUIRE(isNearestStep(byteAt(bytes, index), reals.data<float>()[index], {format}));
      REQUIRE(back.data<float>()[index] == static_cast<float>(realAt(bytes, format, index)));
    }
  }
}

TEST_CASE("a spanning format holds all values in the fewest steps", "[integer]") {
  Random random(2);
  for (int trial = 0; trial < 100; ++trial) {
    const Tensor reals = random.floats({random.integer(1, 30)}, random.real(-3, 1), random.real(-1, 3));
    const auto [least, most] = std::ranges::minmax(reals.values<float>());
    const ByteFormat format = formatSpanning(reals.data<float>(), static_cast<int>(reals.size()));
    REQUIRE(std::abs(std::min(least, 0.0F) / format.scale + format.zeroPoint - INT8_MIN) <= 0.501);
    REQUIRE(std::abs(std::max(most, 0.0F) / format.scale + format.zeroPoint - INT8_MAX) <= 0.501);
  }
  const float values[] = {0, 0, INFINITY};
  CHECK(formatSpanning(values, 2).scale == 1);
  CHECK(std::isnan(formatSpanning(values, 3).scale));
}

TEST_CASE("arithmetic on bytes gives the nearest step", "[integer]") {
  using enum ByteArithmetic::Kind;
  Random random(3);
  for (int trial = 0; trial < 200; ++trial) {
    const ByteArithmetic arithmetic{random.pick({kAdd, kSubtract, kMultiply}), randomFormat(random),
                                    randomFormat(random), randomResult(random)};
    const int count = random.integer(1, 70);
    const Tensor left = randomBytes(random, arithmetic.left, count);
    const Tensor right = randomBytes(random, arithmetic.right, count);
    Tensor output = randomBytes(random, arithmetic.result.format, count);
    combineBytes(arithmetic, bytesOf(left), bytesOf(right), mutableBytesOf(output), count);
    for (int index = 0; index < count; ++index) {
      const double a = realAt(left, arithmetic.left, index);
      const double b = realAt(right, arithmetic.right, index);
      const double real = arithmetic.kind == kMultiply ? a * b : a + (arithmetic.kind == kAdd ? b : -b);
      REQUIRE(isNearestStep(byteAt(output, index), real, arithmetic.result));
    }
  }
}

}  // namespace
}  // namespace sigrun::kernels
