// Float convolutions of NHWC images.
#pragma once

#include <cstdint>
#include <memory>

#include "kernels/epilogue.h"
#include "kernels/packed_matrices.h"
#include "kernels/window_axis.h"

namespace sigrun::kernels {

/// No size in it is 0.
struct Convolution {
  int batch = 1;
  WindowAxis y;
  WindowAxis x;
  int inputChannels = 1;
  int outputChannels = 1;
  /// Each group's output channels see only its input channels.
  int groups = 1;
  /// A matrix per group, with a row per tap and input channel. A depthwise filter is one matrix with a row per tap.
  std::shared_ptr<const PackedMatrices> weights;
  Epilogue epilogue;

  bool isDepthwise() const { return groups > 1 && groups == inputChannels; }
  int taps() const { return y.kernel * x.kernel; }
  int inputPixels() const { return y.input * x.input; }
  int outputPixels() const { return y.output * x.output; }
  int64_t multiplyAdds() const {
    return int64_t{batch} * outputPixels() * outputChannels * taps() * (inputChannels / groups);
  }
};

// In each of these `residual` has the shape of the output, or is nullptr. A depthwise convolution takes none.

/// Chooses the fastest kernel for the convolution.
void convolve(const Convolution& convolution, const float* input, const float* residual, float* output);
void convolveDirectly(const Convolution& convolution, const float* input, const float* residual, float* output);
/// For 3x3 filters with stride 1. Returns false, with the output unfinished, if it meets an infinity or a NaN, which
/// it would spread to the pixels nearby.
bool convolveByWinograd(const Convolution& convolution, const float* input, const float* residual, float* output);
bool isWinogradFaster(const Convolution& convolution);

/// The transpose of the convolution with the same axes: from an image of their output size, with `inputChannels`, to
/// one of their input size, with `outputChannels`.
void convolveTransposed(const Convolution& convolution, const float* input, const float* residual, float* output);

/// A depthwise convolution, in which `groups` is `inputChannels`, with the convolutions around it.
struct DepthwiseBlock {
  /// Optional.
  const Convolution* expansion = nullptr;
  const Convolution* depthwise = nullptr;
  /// Optional. Only with it can there be a residual.
  const Convolution* projection = nullptr;
};

/// Runs the block a few rows at a time, so that its wide inner images never leave the cache. An expansion or a
/// projection that has groups, or a projection that is not pointwise, runs on its own.
void convolveBlock(const DepthwiseBlock& block, const float* input, const float* residual, float* output);

}  // namespace sigrun::kernels
