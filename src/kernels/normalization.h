// Normalising each row of a matrix of floats. These run on the calling thread, and read up to 16 bytes past each array.
// `output` may be `input`.
#pragma once

#include <cstdint>

namespace sigrun::kernels {

/// The time for one element, in multiply-adds, for parallelFor().
constexpr int64_t kSoftmaxCost = 32;
constexpr int64_t kLayerNormCost = 12;

void softmaxRows(const float* input, float* output, int rows, int length);
void logSoftmaxRows(const float* input, float* output, int rows, int length);

/// (x - mean) / sqrt(mean((x - mean)^2) + epsilon) * scale + offset
struct LayerNorm {
  /// If not, the mean is taken to be 0, which makes this RMS normalisation.
  bool isCentred = true;
  float epsilon = 0;
  /// Each is as long as a row, or nullptr.
  const float* scale = nullptr;
  const float* offset = nullptr;
};

void layerNormRows(const LayerNorm& norm, const float* input, float* output, int rows, int length);

}  // namespace sigrun::kernels
