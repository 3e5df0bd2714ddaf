#include "kernels/normalization.h"

#include <catch2/catch_test_macros.hpp>
#include <vector>

#include "support/random.h"

namespace sigrun::kernels {
namespace {

Tensor randomRows(testing::Random& random) {
  return random.floats({random.integer(1, 20), random.integer(1, random.pick({5, 40, 1200}))}, -4, 9);
}

TEST_CASE("softmax and its logarithm match a plain loop", "[normalization]") {
  testing::Random random(6);
  for (int round = 0; round < 100; ++round) {
    const Tensor input = randomRows(random);
    std::vector<float> probabilities;
    std::vector<float> logarithms;
    for (int index = 0; index < input.dim(0); ++index) {
      const Tensor row = input.row(index);
      double sum = 0;
      for (const double logit : row.values<float>()) sum += std::exp(logit);
      for (const double logit : row.values<float>()) {
        probabilities.push_back(static_cast<float>(std::exp(logit) / sum));
        logarithms.push_back(static_cast<float>(logit - std::log(sum)));
      }
    }
    for (const auto kernel : {softmaxRows, logSoftmaxRows}) {
      Tensor values = input.clone();
      kernel(values.data<float>(), values.mutableData<float>(), input.dim(0), input.dim(1));
      CAPTURE(input.dim(0), input.dim(1));
      REQUIRE(testing::relativeError(values.values<float>(), kernel == softmaxRows ? probabilities : logarithms) <
              5e-7F);
    }
  }
}

TEST_CASE("layer normalisation matches a plain loop", "[normalization]") {
  testing::Random random(7);
  for (int round = 0; round < 100; ++round) {
    Tensor values = randomRows(random);
    const int length = static_cast<int>(values.dim(1));
    const Tensor scale = random.floats({length});
    const Tensor offset = random.floats({length});
    const LayerNorm norm{random.flag(), 0.5F, random.flag() ? scale.data<float>() : nullptr,
                         random.flag() ? offset.data<float>() : nullptr};
    std::vector<float> expected;
    for (int index = 0; index < values.dim(0); ++index) {
      const float* row = values.data<float>() + index * length;
      double mean = 0;
      double variance = 0;
      for (int i = 0; i < length && norm.isCentred; ++i) mean += static_cast<double>(row[i]) / length;
      for (int i = 0; i < length; ++i) variance += (row[i] - mean) * (row[i] - mean) / length;
      for (int i = 0; i < length; ++i) {
        const double normalized = (row[i] - mean) / std::sqrt(variance + norm.epsilon);
        expected.push_back(static_cast<float>(normalized * (norm.scale != nullptr ? norm.scale[i] : 1) +
                                              (norm.offset != nullptr ? norm.offset[i] : 0)));
      }
    }
    layerNormRows(norm, values.data<float>(), values.mutableData<float>(), values.dim(0), length);
    CAPTURE(values.dim(0), length);
    REQUIRE(testing::relativeError(values.values<float>(), expected) < 2e-6F);
  }
}

}  // namespace
}  // namespace sigrun::kernels
