#include "kernels/resize.h"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <vector>

#include "core/function_ref.h"
#include "support/random.h"

namespace sigrun::kernels {
namespace {

using testing::Random;
using testing::relativeError;

constexpr int kTrials = 40;
constexpr int kUntouched = 77;

/// Images of random size and content, and a size to give them.
template <typename T>
struct Sample {
  explicit Sample(Random& random) {
    const auto alignment = random.pick({PixelAlignment::kFirst, PixelAlignment::kCorners, PixelAlignment::kHalfPixel});
    const auto axis = [&] { return ResizeAxis{random.integer(1, 9), random.integer(1, 19), alignment}; };
    geometry = {random.integer(1, 2), axis(), axis(), random.pick({1, 2, 3, 4, 5, 16, 37})};
    images = Tensor(kDataTypeOf<T>, {geometry.batch, geometry.rows.input, geometry.columns.input, geometry.channels});
    for (T& value : images.mutableValues<T>()) value = static_cast<T>(random.integer(-128, 127));
  }

  double at(int image, int y, int x, int channel) const {
    return images
        .data<T>()[((image * geometry.rows.input + y) * geometry.columns.input + x) * geometry.channels + channel];
  }

  double interpolated(int image, double y, double x, int channel) const {
    y = std::clamp<double>(y, 0, geometry.rows.input - 1);
    x = std::clamp<double>(x, 0, geometry.columns.input - 1);
    const auto alongRow = [&](double row) {
      return std::lerp(at(image, row, std::floor(x), channel), at(image, row, std::ceil(x), channel),
                       x - std::floor(x));
    };
    return std::lerp(alongRow(std::floor(y)), alongRow(std::ceil(y)), y - std::floor(y));
  }

  /// Compares what `kernel` writes, and the element after it, with `expectedAt(image, y, x, channel)`.
  template <typename Out>
  float errorOf(FunctionRef<void(Out*)> kernel, FunctionRef<double(int, int, int, int)> expectedAt) const {
    const auto& [batch, rows, columns, channels] = geometry;
    std::vector<float> expected;
    for (int row = 0; row < batch * rows.output; ++row) {
      for (int i = 0; i < columns.output * channels; ++i) {
        expected.push_back(expectedAt(row / rows.output, row % rows.output, i / channels, i % channels));
      }
    }
    expected.push_back(kUntouched);
    std::vector<Out> actual(expected.size(), kUntouched);
    kernel(actual.data());
    // Rounding to an integer may move a result by a half.
    for (size_t i = 0; std::is_integral_v<Out> && i < actual.size(); ++i) {
      if (std::abs(actual[i] - expected[i]) <= 0.501f) expected[i] = actual[i];
    }
    return relativeError(std::vector<float>(actual.begin(), actual.end()), expected);
  }

  ResizeGeometry geometry;
  Tensor images;
};

template <typename T>
void checkNearest(Random& random) {
  const Sample<T> sample(random);
  const ResizeGeometry& geometry = sample.geometry;
  REQUIRE(sample.template errorOf<T>(
              [&](T* output) {
                resizeNearest(geometry, sizeof(T), sample.images.bytes(), reinterpret_cast<std::byte*>(output));
              },
              [&](int image, int y, int x, int channel) {
                return sample.at(image, geometry.rows.nearestSource(y), geometry.columns.nearestSource(x), channel);
              }) == 0);
}

template <typename In, typename Out>
void checkBilinear(Random& random) {
  const Sample<In> sample(random);
  const ResizeGeometry& geometry = sample.geometry;
  REQUIRE(sample.template errorOf<Out>(
              [&](Out* output) { resizeBilinear(geometry, sample.images.template data<In>(), output); },
              [&](int image, int y, int x, int channel) {
                return sample.interpolated(image, geometry.rows.source(y), geometry.columns.source(x), channel);
              }) < 1e-6f);
}

ResamplingFilter randomFilter(Random& random, const ResizeAxis& axis) {
  ResamplingFilter filter(axis.output, axis.input);
  for (int position = 0; position < axis.output; ++position) {
    const int first = random.integer(0, axis.input - 1);
    for (float& weight : filter.setRun(position, first, random.integer(0, axis.input - first))) weight = random.real();
  }
  return filter;
}

template <typename In>
void checkResample(Random& random) {
  const Sample<In> sample(random);
  const ResamplingFilter down = randomFilter(random, sample.geometry.rows);
  const ResamplingFilter across = randomFilter(random, sample.geometry.columns);
  const auto weightedSum = [&](int image, int y, int x, int channel) {
    double sum = 0;
    for (int row = down.first(y); const float rowWeight : down.weights(y)) {
      for (int column = across.first(x); const float weight : across.weights(x)) {
        sum += sample.at(image, row, column++, channel) * rowWeight * weight;
      }
      ++row;
    }
    return sum;
  };
  REQUIRE(
      sample.template errorOf<float>(
          [&](float* output) { resample(sample.geometry, down, across, sample.images.template data<In>(), output); },
          weightedSum) < 1e-5f);
}

template <typename In>
void checkCrops(Random& random) {
  const Sample<In> sample(random);
  const auto& [count, rows, columns, channels] = sample.geometry;
  const Tensor boxes = random.floats({count, 4}, -0.2f, 1.2f);
  const std::vector<int32_t> sources{count - 1, 0};
  const Crops crops{sample.geometry, random.flag(), -5};
  const auto place = [&](const ResizeAxis& axis, int corner, int position) {
    const double share = axis.output == 1 ? 0.5 : position / (axis.output - 1.0);
    return std::lerp(boxes.data<float>()[corner], boxes.data<float>()[corner + 2], share) * (axis.input - 1);
  };
  REQUIRE(sample.template errorOf<float>(
              [&](float* output) {
                cropAndResize(crops, sample.images.template data<In>(), boxes.data<float>(), sources.data(), output);
              },
              [&](int crop, int row, int column, int channel) -> double {
                const double y = place(rows, 4 * crop, row), x = place(columns, 4 * crop + 1, column);
                if (y < 0 || y > rows.input - 1 || x < 0 || x > columns.input - 1) return crops.outside;
                if (crops.isNearest) return sample.at(sources[crop], std::lround(y), std::lround(x), channel);
                return sample.interpolated(sources[crop], y, x, channel);
              }) < 1e-5f);
}

TEST_CASE("resizing equals a plain loop", "[resize]") {
  Random random(1);
  for (int trial = 0; trial < kTrials; ++trial) {
    CAPTURE(trial);
    checkNearest<uint8_t>(random);
    checkNearest<float>(random);
    checkBilinear<float, float>(random);
    checkBilinear<uint8_t, float>(random);
    checkBilinear<uint8_t, uint8_t>(random);
    checkBilinear<int8_t, int8_t>(random);
    checkResample<float>(random);
    checkResample<uint8_t>(random);
    checkCrops<float>(random);
    checkCrops<uint8_t>(random);
  }
}

}  // namespace
}  // namespace sigrun::kernels
