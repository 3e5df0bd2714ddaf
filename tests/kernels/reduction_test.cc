#include "kernels/reduction.h"

#include <catch2/catch_test_macros.hpp>
#include <vector>

#include "support/random.h"

namespace sigrun::kernels {
namespace {

double plainReduction(Reduction reduction, const float* values, int length, int stride) {
  double total = reduction == Reduction::kMax || reduction == Reduction::kMin ? values[0] : 0;
  for (int i = 0; i < length; ++i) {
    const double value = values[i * stride];
    if (std::isnan(value)) return value;
    switch (reduction) {
      case Reduction::kSum: total += value; break;
      case Reduction::kSumOfSquares: total += value * value; break;
      case Reduction::kMax: total = std::max(total, value); break;
      case Reduction::kMin: total = std::min(total, value); break;
    }
  }
  return total;
}

TEST_CASE("reductions match a plain loop", "[reduction]") {
  testing::Random random(4);
  for (int round = 0; round < 300; ++round) {
    const AxisSplit split{random.integer(1, 3), random.integer(1, random.pick({5, 40, 300})),
                          random.integer(1, random.pick({1, 5, 40, 200}))};
    const auto reduction = random.pick({Reduction::kSum, Reduction::kSumOfSquares, Reduction::kMax, Reduction::kMin});
    Tensor input = random.floats({split.outer, split.length, split.inner});
    if (random.flag()) input.mutableData<float>()[random.integer(0, static_cast<int>(input.size()) - 1)] = NAN;
    std::vector<float> expected;
    for (int outer = 0; outer < split.outer; ++outer) {
      for (int inner = 0; inner < split.inner; ++inner) {
        const float* first = input.row(outer).data<float>() + inner;
        expected.push_back(static_cast<float>(plainReduction(reduction, first, split.length, split.inner) / 2));
      }
    }
    std::vector<float> actual(expected.size());
    reduce(reduction, input.data<float>(), actual.data(), split, 2);
    CAPTURE(reduction, split.outer, split.length, split.inner);
    REQUIRE(testing::relativeError(actual, expected) < 2e-6F);
  }
}

TEST_CASE("long sums stay accurate along either axis", "[reduction]") {
  constexpr int kLength = 1'000'000;
  Tensor input(DataType::kFloat, {2 * kLength});
  std::ranges::fill(input.mutableValues<float>(), 0.1F);
  for (const AxisSplit split : {AxisSplit{2, kLength, 1}, AxisSplit{1, kLength, 2}}) {
    float means[2];
    reduce(Reduction::kSum, input.data<float>(), means, split, kLength);
    CHECK(std::abs(means[0] - 0.1F) < 1e-7F);
    CHECK(means[1] == means[0]);
  }
}

TEST_CASE("the first of equal extremes is found", "[reduction]") {
  testing::Random random(5);
  for (int length = 1; length < 70; ++length) {
    Tensor input(DataType::kFloat, {2, length});
    for (float& value : input.mutableValues<float>()) value = static_cast<float>(random.integer(-9, 9));
    for (const bool isMin : {false, true}) {
      int64_t indices[2];
      findExtremes(isMin, input.data<float>(), indices, 2, length);
      for (int index = 0; index < 2; ++index) {
        const std::span<const float> row = input.values<float>().subspan(index * length, length);
        REQUIRE(indices[index] ==
                (isMin ? std::ranges::min_element(row) : std::ranges::max_element(row)) - row.begin());
      }
    }
  }
}

}  // namespace
}  // namespace sigrun::kernels
