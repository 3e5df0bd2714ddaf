// Batch normalisation and local response normalisation.
#pragma once

namespace sigrun::kernels {

/// A tensor seen as [outer, channels, inner].
struct ChannelLayout {
  int outer;
  int channels;
  int inner;
};

/// The variance is that of the population. Both are NaN for an empty input.
void channelMoments(const ChannelLayout& layout, const float* input, float* mean, float* variance);

/// output = (input - mean) * factor + offset, with one of each per channel.
void normalizeChannels(const ChannelLayout& layout, const float* input, const float* mean, const float* factor,
                       const float* offset, float* output);

/// output = input / (bias + alpha * sum)^beta, where the sum is of the squares of the channels within `radius`.
struct LocalResponse {
  /// At most the number of channels.
  int radius;
  float bias;
  float alpha;
  float beta;
};

void normalizeLocalResponse(const LocalResponse& response, const float* input, int pixels, int channels, float* output);

}  // namespace sigrun::kernels
