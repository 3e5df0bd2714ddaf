#include "kernels/channel_normalization.h"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <vector>

#include "support/random.h"

namespace sigrun::kernels {
namespace {

using testing::Random;
using testing::relativeError;

TEST_CASE("channel moments and their normalisation equal a plain loop", "[channel_normalization]") {
  Random random(1);
  for (int trial = 0; trial < 40; ++trial) {
    const int inner = random.pick({1, 1, 1, 2, 9, 64, 531});
    const ChannelLayout layout{random.integer(1, inner == 1 ? 150 : 3), random.integer(1, 37), inner};
    const Tensor input = random.floats({layout.outer, layout.channels, inner}, 2, 4);
    const Tensor factor = random.floats({layout.channels}), offset = random.floats({layout.channels});
    Tensor mean(factor.type()), variance(factor.type()), output(input.type());
    channelMoments(layout, input.data<float>(), mean.mutableData<float>(), variance.mutableData<float>());
    normalizeChannels(layout, input.data<float>(), mean.data<float>(), factor.data<float>(), offset.data<float>(),
                      output.mutableData<float>());

    const auto channelOf = [&](int index) { return index / inner % layout.channels; };
    const std::span<const float> values = input.values<float>();
    std::vector<double> means(layout.channels), variances(layout.channels);
    std::vector<float> expected;
    for (int i = 0; i < values.size(); ++i) means[channelOf(i)] += double{values[i]} / (layout.outer * inner);
    for (int i = 0; i < values.size(); ++i) {
      const double distance = values[i] - means[channelOf(i)];
      variances[channelOf(i)] += distance * distance / (layout.outer * inner);
      expected.push_back(distance * factor.data<float>()[channelOf(i)] + offset.data<float>()[channelOf(i)]);
    }
    CAPTURE(layout.outer, layout.channels, inner);
    REQUIRE(relativeError(variance.values<float>(), std::vector<float>(variances.begin(), variances.end())) < 1e-5f);
    REQUIRE(relativeError(output.values<float>(), expected) < 1e-5f);
  }
}

TEST_CASE("local response normalisation equals a plain loop", "[channel_normalization]") {
  Random random(2);
  for (int trial = 0; trial < 40; ++trial) {
    const int pixels = random.integer(1, 4), channels = random.integer(1, 21);
    const LocalResponse response{random.integer(0, channels), 1.5f, random.real(0, 1),
                                 random.pick({0.5f, 0.75f, 1.0f, 1.3f})};
    const Tensor input = random.floats({pixels, channels});
    Tensor output(input.type());
    normalizeLocalResponse(response, input.data<float>(), pixels, channels, output.mutableData<float>());

    std::vector<float> expected;
    for (int i = 0; i < input.size(); ++i) {
      const float* pixel = input.data<float>() + i / channels * channels;
      double sum = 0;
      for (int other = 0; other < channels; ++other) {
        if (std::abs(other - i % channels) <= response.radius) sum += pixel[other] * pixel[other];
      }
      expected.push_back(pixel[i % channels] / std::pow(response.bias + response.alpha * sum, response.beta));
    }
    CAPTURE(channels, response.radius, response.beta);
    REQUIRE(relativeError(output.values<float>(), expected) < 1e-5f);
  }
}

}  // namespace
}  // namespace sigrun::kernels
