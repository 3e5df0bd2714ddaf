#include "kernels/fixed_point.h"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <numeric>
#include <vector>

namespace sigrun::kernels {
namespace {

/// Over all inputs, in units of the result's last place.
double largestError(void (*kernel)(int16_t*, int, int), double (*exact)(double), int integerBits) {
  std::vector<int16_t> values(1 << 16);
  std::iota(values.begin(), values.end(), int{INT16_MIN});
  kernel(values.data(), static_cast<int>(values.size()), integerBits);
  double largest = 0;
  for (int index = 0; index < values.size(); ++index) {
    const double expected = exact(std::ldexp(index + INT16_MIN, integerBits - 15));
    largest = std::max(largest, std::abs(values[index] - std::ldexp(expected, 15)));
  }
  return largest;
}

TEST_CASE("fixed-point sigmoid and tanh are right to 11 bits", "[integer]") {
  for (int integerBits = 0; integerBits <= kMostIntegerBits; ++integerBits) {
    CAPTURE(integerBits);
    CHECK(largestError(fixedPointSigmoid, [](double x) { return 1 / (1 + std::exp(-x)); }, integerBits) <= 16);
    CHECK(largestError(fixedPointTanh, [](double x) { return std::tanh(x); }, integerBits) <= 16);
  }
}

}  // namespace
}  // namespace sigrun::kernels
