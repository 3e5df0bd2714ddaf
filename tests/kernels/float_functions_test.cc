// The SIMD functions against the C library's, in double precision.
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <vector>

#include "kernels/activation.h"
#include "kernels/row_kernels.h"
#include "support/random.h"

namespace sigrun::kernels {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

/// Dense where functions bend, and spread over all magnitudes.
Tensor arguments(float limit) {
  testing::Random random(1);
  std::vector<float> values = {0, limit, -limit, std::numeric_limits<float>::quiet_NaN()};
  for (int i = 0; i < 10'000; ++i) values.push_back(random.real(-12, 12));
  for (int i = 0; i < 5'001; ++i) {
    values.push_back(std::min(std::exp(random.real(-40, 40)), limit) * (random.flag() ? 1.0F : -1.0F));
  }
  return Tensor::vector(values);
}

/// The largest error, as a share of the exact result's magnitude plus `floor`.
double worstError(const Tensor& input, const Tensor& output, double (*exact)(double), double floor) {
  double worst = 0;
  for (int i = 0; i < input.size(); ++i) {
    const double expected = exact(input.data<float>()[i]);
    const float actual = output.data<float>()[i];
    if (actual == static_cast<float>(expected) || (std::isnan(actual) && std::isnan(expected))) continue;
    const double error = std::abs(actual - expected) / (std::abs(expected) + floor);
    worst = std::isnan(error) ? kInfinity : std::max(worst, error);
  }
  return worst;
}

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double hardSigmoid(double x) { return std::clamp(x / 6 + 0.5, 0.0, 1.0); }

struct ActivationCase {
  Activation activation;
  double (*exact)(double);
  double floor;
};

using enum Activation::Kind;

const ActivationCase kActivations[] = {
    {{kNone}, [](double x) { return x; }, 0},
    {{kClamp, -1, 6}, [](double x) { return std::clamp(x, -1.0, 6.0); }, 0},
    {{.kind = kLeakyRelu, .alpha = 0.25F}, [](double x) { return x < 0 ? x / 4 : x; }, 0},
    {{kHardSwish}, [](double x) { return x * hardSigmoid(x); }, 0.5},
    {{kHardSigmoid}, hardSigmoid, 0.5},
    {{kSigmoid}, sigmoid, 1e-4},
    {{kTanh}, std::tanh, 0},
    {{kSwish}, [](double x) { return x * sigmoid(x); }, 1e-3},
    {{kGelu}, [](double x) { return x * std::erfc(-x / std::sqrt(2.0)) / 2; }, 1},
    {{kGeluTanh}, [](double x) { return x * sigmoid(1.5957691216057308 * (x + 0.044715 * x * x * x)); }, 0.1},
    {{kElu}, [](double x) { return x < 0 ? std::expm1(x) : x; }, 0},
};

TEST_CASE("activations are as accurate as floats", "[activation]") {
  const Tensor input = arguments(1e30F);
  Tensor output(input.type());
  for (const auto& [activation, exact, floor] : kActivations) {
    CAPTURE(activation.kind);
    activate(activation, input.data<float>(), output.mutableData<float>(), input.size());
    CHECK(worstError(input, output, exact, floor) < 1e-6);
  }
}

TEST_CASE("an activation in place gives the same bits at any position, and writes no further", "[activation]") {
  const Tensor input = testing::Random(2).floats({40}, -5, 5);
  for (const ActivationCase& entry : kActivations) {
    Tensor whole(input.type());
    activate(entry.activation, input.data<float>(), whole.mutableData<float>(), 40);
    for (int count = 0; count < 36; ++count) {
      Tensor actual = input.clone();
      activate(entry.activation, actual.data<float>() + 3, actual.mutableData<float>() + 3, count);
      Tensor expected = input.clone();
      copyElements(whole, 3, expected, 3, count);
      CAPTURE(entry.activation.kind, count);
      REQUIRE(std::ranges::equal(actual.values<float>(), expected.values<float>()));
    }
  }
}

TEST_CASE("sigmoid and tanh reach their limits and keep small results precise", "[activation]") {
  const auto at = [](Activation::Kind kind, float x) {
    activate({kind}, &x, &x, 1);
    return x;
  };
  CHECK(at(kSigmoid, -kInfinity) == 0);
  CHECK(at(kSigmoid, 0) == 0.5F);
  CHECK(at(kSigmoid, kInfinity) == 1);
  CHECK(std::abs(at(kSigmoid, -80) / sigmoid(-80) - 1) < 1e-5);
  CHECK(at(kTanh, -kInfinity) == -1);
  CHECK(at(kTanh, 10) == 1);
}

TEST_CASE("elementary functions are as accurate as floats", "[row_kernels]") {
  const struct {
    const char* name;
    RowKernel kernel;
    double (*exact)(double);
    double floor;
  } functions[] = {
      {"exp", expFloats, std::exp, 1e-30},
      {"log", logFloats, std::log, 0},
      {"log1p", log1pFloats, std::log1p, 0},
      {"erf", erfFloats, std::erf, 0},
      {"sin", sinFloats, std::sin, 1e-3},
      {"cos", cosFloats, std::cos, 1e-3},
      {"rsqrt", rsqrtFloats, [](double x) { return 1 / std::sqrt(x); }, 0},
      {"selu", seluFloats, [](double x) { return kSeluScale * (x < 0 ? kSeluAlpha * std::expm1(x) : x); }, 0},
      {"softplus", softplusFloats, [](double x) { return x > 50 ? x : std::log1p(std::exp(x)); }, 1e-30},
  };
  const Tensor input = arguments(kInfinity);
  Tensor output(input.type());
  for (const auto& [name, kernel, exact, floor] : functions) {
    CAPTURE(name);
    Row row{static_cast<size_t>(input.size()), {input.bytes()}, output.mutableBytes()};
    kernel(row);
    CHECK(worstError(input, output, exact, floor) < 1e-6);
  }
}

}  // namespace
}  // namespace sigrun::kernels
