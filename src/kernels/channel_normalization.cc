#include "kernels/channel_normalization.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "core/memory.h"
#include "kernels/parallel.h"
#include "kernels/simd.h"

namespace sigrun::kernels {
namespace {

/// Registers that are summed as floats before the sum moves to a double, which keeps long sums accurate.
constexpr int kTermsPerBlock = 64;
/// Channels that share a cache line are summed together.
constexpr int kChannelsPerGroup = 16;

int64_t costOf(const ChannelLayout& layout) { return int64_t{4} * layout.outer * layout.channels * layout.inner; }

/// The values themselves, or their squared distances from a centre.
template <bool kSquared>
Float4 termOf(Float4 values, Float4 centre) {
  return kSquared ? (values - centre) * (values - centre) : values;
}

/// The mean term of one channel whose values lie in runs.
template <bool kSquared>
float meanOfRuns(const ChannelLayout& layout, const float* input, float centre) {
  double total = 0;
  for (int run = 0; run < layout.outer; ++run, input += size_t(layout.channels) * layout.inner) {
    int done = 0;
    while (layout.inner - done >= 8) {
      Float4 even{}, odd{};
      for (const int end = done + std::min(layout.inner - done, 8 * kTermsPerBlock); end - done >= 8; done += 8) {
        even += termOf<kSquared>(load4(input + done), splat(centre));
        odd += termOf<kSquared>(load4(input + done + 4), splat(centre));
      }
      total += sumOfLanes(even + odd);
    }
    for (; done < layout.inner; ++done) total += termOf<kSquared>(loadSplat(input + done), splat(centre))[0];
  }
  return static_cast<float>(total / layout.outer / layout.inner);
}

/// The mean terms of `count` adjacent channels, at most a group, of a channels-last tensor.
template <bool kSquared>
void meansOfColumns(const ChannelLayout& layout, const float* input, int count, const float* centres, float* means) {
  double totals[kChannelsPerGroup] = {};
  for (int first = 0; first < layout.outer; first += kTermsPerBlock) {
    const int last = std::min(layout.outer, first + kTermsPerBlock);
    for (int channel = 0; channel < count; channel += 4) {
      const Float4 centre = kSquared ? load4(centres + channel) : Float4{};
      Float4 sum{};
      for (int row = first; row < last; ++row) {
        sum += termOf<kSquared>(load4(input + size_t(row) * layout.channels + channel), centre);
      }
      for (int lane = 0; lane < 4; ++lane) totals[channel + lane] += sum[lane];
    }
  }
  for (int channel = 0; channel < count; ++channel) means[channel] = static_cast<float>(totals[channel] / layout.outer);
}

/// The usual exponents need only square roots.
Float4 power(Float4 base, float exponent) {
  if (exponent == 1) return base;
  const Float4 root = wasm_f32x4_sqrt(base);
  if (exponent == 0.5f) return root;
  if (exponent == 0.75f) return root * Float4(wasm_f32x4_sqrt(root));
  for (int lane = 0; lane < 4; ++lane) base[lane] = std::pow(base[lane], exponent);
  return base;
}

}  // namespace

void channelMoments(const ChannelLayout& layout, const float* input, float* mean, float* variance) {
  if (layout.outer == 0 || layout.inner == 0) {
    for (float* moments : {mean, variance}) std::fill_n(moments, layout.channels, NAN);
    return;
  }
  const int groupSize = layout.inner == 1 ? kChannelsPerGroup : 1;
  const int64_t groups = (int64_t{layout.channels} + groupSize - 1) / groupSize;
  parallelFor(groups, 2 * costOf(layout), [&](int64_t begin, int64_t end, int /*lane*/) {
    for (int channel = static_cast<int>(begin) * groupSize; channel < end * groupSize; channel += groupSize) {
      const float* first = input + size_t(channel) * layout.inner;
      if (layout.inner == 1) {
        const int count = std::min(groupSize, layout.channels - channel);
        meansOfColumns<false>(layout, first, count, mean + channel, mean + channel);
        meansOfColumns<true>(layout, first, count, mean + channel, variance + channel);
      } else {
        mean[channel] = meanOfRuns<false>(layout, first, 0);
        variance[channel] = meanOfRuns<true>(layout, first, mean[channel]);
      }
    }
  });
}

void normalizeChannels(const ChannelLayout& layout, const float* input, const float* mean, const float* factor,
                       const float* offset, float* output) {
  if (costOf(layout) == 0) return;
  const bool isChannelsLast = layout.inner == 1;
  const int length = isChannelsLast ? layout.channels : layout.inner;
  const int64_t runs = int64_t{layout.outer} * (isChannelsLast ? 1 : layout.channels);
  parallelFor(runs, costOf(layout), [&](int64_t begin, int64_t end, int /*lane*/) {
    for (int run = static_cast<int>(begin); run < end; ++run) {
      const float* from = input + size_t(run) * length;
      float* to = output + size_t(run) * length;
      if (isChannelsLast) {
        for (int i = 0; i < length; i += 4) {
          storeFirst(to + i, multiplyAdd(load4(from + i) - load4(mean + i), load4(factor + i), load4(offset + i)),
                     length - i);
        }
      } else {
        const int channel = run % layout.channels;
        const Float4 centre = splat(mean[channel]), slope = splat(factor[channel]), shift = splat(offset[channel]);
        for (int i = 0; i < length; i += 4) {
          storeFirst(to + i, multiplyAdd(load4(from + i) - centre, slope, shift), length - i);
        }
      }
    }
  });
}

void normalizeLocalResponse(const LocalResponse& response, const float* input, int pixels, int channels,
                            float* output) {
  const auto [radius, bias, alpha, beta] = response;
  // A pixel's squares, with zeros on both sides.
  const int64_t paddedLength = channels + int64_t{2} * radius + 4;
  const int64_t cost = int64_t{pixels} * channels * (2 * radius + 20);
  const Buffer scratch(DataType::kFloat, paddedLength * laneCount(cost));
  std::memset(scratch.data(), 0, scratch.byteSize());
  parallelFor(pixels, cost, [&](int64_t begin, int64_t end, int lane) {
    float* squares = scratch.data<float>() + lane * paddedLength;
    for (int64_t pixel = begin; pixel < end; ++pixel) {
      const float* from = input + pixel * channels;
      float* to = output + pixel * channels;
      for (int i = 0; i < channels; i += 4)
        storeFirst(squares + radius + i, load4(from + i) * load4(from + i), channels - i);
      for (int i = 0; i < channels; i += 4) {
        Float4 sum{};
        for (int tap = 0; tap <= 2 * radius; ++tap) sum += load4(squares + i + tap);
        storeFirst(to + i, load4(from + i) / power(bias + alpha * sum, beta), channels - i);
      }
    }
  });
}

}  // namespace sigrun::kernels
