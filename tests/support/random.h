// Seeded inputs for property tests, and the comparison of their results.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <span>

#include "core/tensor.h"

namespace sigrun::testing {

class Random {
 public:
  explicit Random(uint32_t seed) : state_(seed) {}

  /// In [low, high].
  int integer(int low, int high) { return low + static_cast<int>(next() % (high - low + 1)); }
  float real(float low = -1, float high = 1) { return low + (high - low) * static_cast<float>(next()) / (1 << 24); }
  bool flag() { return integer(0, 1) == 1; }

  template <typename T>
  T pick(std::initializer_list<T> options) {
    return options.begin()[integer(0, static_cast<int>(options.size()) - 1)];
  }

  Tensor floats(const Shape& shape, float low = -1, float high = 1) {
    Tensor tensor(DataType::kFloat, shape);
    for (float& value : tensor.mutableValues<float>()) value = real(low, high);
    return tensor;
  }

 private:
  uint32_t next() {
    state_ = state_ * 6364136223846793005ULL + 1442695040888963407ULL;
    return static_cast<uint32_t>(state_ >> 40);
  }

  uint64_t state_;
};

/// The largest difference, as a share of the largest expected magnitude or of 1. Infinite if sizes or NaNs differ.
inline float relativeError(std::span<const float> actual, std::span<const float> expected) {
  constexpr float kMismatch = std::numeric_limits<float>::infinity();
  if (actual.size() != expected.size()) return kMismatch;
  float difference = 0;
  float magnitude = 1;
  for (size_t i = 0; i < actual.size(); ++i) {
    if (std::isnan(actual[i]) != std::isnan(expected[i])) return kMismatch;
    if (std::isfinite(expected[i])) magnitude = std::max(magnitude, std::abs(expected[i]));
    if (actual[i] != expected[i] && !std::isnan(actual[i]))
      difference = std::max(difference, std::abs(actual[i] - expected[i]));
  }
  return difference / magnitude;
}

}  // namespace sigrun::testing
