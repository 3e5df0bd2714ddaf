#include "kernels/pooling.h"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <utility>
#include <vector>

#include "support/random.h"

namespace sigrun::kernels {
namespace {

using testing::Random;

WindowAxis randomAxis(Random& random, int longest) {
  WindowAxis axis{.input = random.integer(1, longest), .kernel = random.integer(1, 5), .stride = random.integer(1, 3)};
  axis.padBefore = random.integer(0, axis.kernel - 1);
  axis.padAfter = random.integer(std::max(0, axis.kernel - axis.input - axis.padBefore), axis.kernel - 1);
  axis.output = (axis.input + axis.padBefore + axis.padAfter - axis.kernel) / axis.stride + 1;
  return axis;
}

/// The elements under the window of one element of the output.
template <typename T>
std::vector<double> valuesUnder(const VolumeWindow& window, const T* input, int index) {
  const auto& [batch, planes, rows, columns, channels] = window;
  const auto takeDigit = [&](int base) { return std::exchange(index, index / base) % base; };
  const int channel = takeDigit(channels), x = takeDigit(columns.output), y = takeDigit(rows.output),
            z = takeDigit(planes.output);
  std::vector<double> values;
  for (int tap = 0; tap < planes.kernel * rows.kernel * columns.kernel; ++tap) {
    const int plane = planes.inputAt(z, tap / columns.kernel / rows.kernel);
    const int row = rows.inputAt(y, tap / columns.kernel % rows.kernel);
    const int column = columns.inputAt(x, tap % columns.kernel);
    if (!planes.isInside(plane) || !rows.isInside(row) || !columns.isInside(column)) continue;
    values.push_back(
        input[(((index * planes.input + plane) * rows.input + row) * columns.input + column) * channels + channel]);
  }
  return values;
}

template <typename T>
void checkRandomPools(uint32_t seed) {
  constexpr T kUntouched = 77;
  Random random(seed);
  for (int trial = 0; trial < 60; ++trial) {
    const VolumeWindow window{random.integer(1, 2), trial % 4 == 0 ? randomAxis(random, 3) : WindowAxis(),
                              randomAxis(random, 5), randomAxis(random, 14), random.pick({1, 2, 3, 4, 7, 16, 21, 67})};
    const auto& [batch, planes, rows, columns, channels] = window;
    Tensor input(kDataTypeOf<T>, {batch, planes.input, rows.input, columns.input, channels});
    for (T& value : input.mutableValues<T>()) value = static_cast<T>(random.integer(-128, 127));
    const int size = batch * planes.output * rows.output * columns.output * channels;
    std::vector<T> maxima(size + 1, kUntouched), means(size + 1, kUntouched);
    maxPool(window, input.data<T>(), maxima.data());
    averagePool(window, input.data<T>(), means.data());

    std::vector<T> expectedMaxima(size + 1, kUntouched), expectedMeans(size + 1, kUntouched);
    for (int index = 0; index < size; ++index) {
      const std::vector<double> values = valuesUnder(window, input.data<T>(), index);
      double mean = 0;
      for (const double value : values) mean += value;
      mean /= static_cast<double>(values.size());
      expectedMaxima[index] = static_cast<T>(std::ranges::max(values));
      expectedMeans[index] = static_cast<T>(std::is_integral_v<T> ? std::round(mean) : mean);
    }
    CAPTURE(trial, channels, columns.kernel, columns.stride);
    REQUIRE((maxima == expectedMaxima));
    REQUIRE((means == expectedMeans));
  }
}

TEST_CASE("pools equal a plain loop", "[pooling]") {
  checkRandomPools<float>(1);
  checkRandomPools<int8_t>(2);
  checkRandomPools<uint8_t>(3);
}

TEST_CASE("a dilation with flat heights equals a raised max pool", "[pooling]") {
  Random random(4);
  for (int trial = 0; trial < 30; ++trial) {
    const VolumeWindow window{2, {}, randomAxis(random, 6), randomAxis(random, 6), random.integer(1, 9)};
    const auto& [batch, planes, rows, columns, channels] = window;
    const Tensor input = random.floats({batch, rows.input, columns.input, channels});
    Tensor heights(DataType::kFloat, {rows.kernel, columns.kernel, channels});
    for (int i = 0; float& height : heights.mutableValues<float>()) height = static_cast<float>(i++ % channels);
    std::vector<float> actual(batch * rows.output * columns.output * channels), expected;
    dilate(window, input.data<float>(), heights.data<float>(), actual.data());
    for (int i = 0; i < actual.size(); ++i) {
      expected.push_back(
          static_cast<float>(std::ranges::max(valuesUnder(window, input.data<float>(), i)) + i % channels));
    }
    REQUIRE((actual == expected));
  }
}

}  // namespace
}  // namespace sigrun::kernels
