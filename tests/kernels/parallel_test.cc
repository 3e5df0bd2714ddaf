#include "kernels/parallel.h"

#include <catch2/catch_test_macros.hpp>

#include "core/clock.h"
#include "kernels/convolution.h"
#include "kernels/thread_pool.h"
#include "support/random.h"

namespace sigrun::testing {

TEST_CASE("convolutions give the same bits on any number of threads", "[kernels][threads]") {
  constexpr int kThreads = 3;
  REQUIRE(kernels::startThreads(kThreads) == kThreads);
  const double startMs = nowMs();
  while (kernels::threadPool(kThreads) == nullptr && nowMs() - startMs < 60000) continue;
  REQUIRE(kernels::threadPool(kThreads) != nullptr);

  for (uint32_t seed = 0; seed < 24; ++seed) {
    Random random(seed);
    const int side = random.integer(9, 50);
    const int size = seed % 3 == 0 ? 1 : 3;
    const int channels = random.integer(24, 70);
    const kernels::WindowAxis axis{side, side, size, 1, 1, size / 2, size / 2};
    kernels::Convolution convolution{1, axis, axis, channels, channels, seed % 3 == 1 ? channels : 1};
    const kernels::MatrixLayout layout{
        .segmentLength = size * size * channels / convolution.groups, .rowStride = channels, .columns = channels};
    convolution.weights =
        std::make_shared<kernels::PackedMatrices>(layout, random.floats({layout.rows(), channels}).data<float>());
    const Tensor input = random.floats({side, side, channels});
    const auto runOn = [&](int threads) {
      const kernels::ThreadScope scope(threads);
      Tensor output = random.floats(input.shape());
      kernels::convolve(convolution, input.data<float>(), nullptr, output.mutableData<float>());
      return output;
    };
    CAPTURE(seed);
    REQUIRE(relativeError(runOn(kThreads).values<float>(), runOn(1).values<float>()) == 0);
  }
}

}  // namespace sigrun::testing
