// Convolutions of NHWC images with 8-bit weights, summed exactly in 32 bits. A matrix product is one of 1x1 images.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "core/constant.h"
#include "core/memory.h"
#include "kernels/byte_format.h"
#include "kernels/window_axis.h"

namespace sigrun::kernels {

struct IntegerConvolutionShape {
  int batch = 1;
  WindowAxis rows;
  WindowAxis columns;
  int groups = 1;
  /// Of one group.
  int inputChannels = 1;
  int outputChannels = 1;

  /// The products in one sum.
  int depth() const { return rows.kernel * columns.kernel * inputChannels; }
  int pixels() const { return batch * rows.output * columns.output; }
  int64_t multiplyAdds() const { return int64_t{pixels()} * groups * outputChannels * depth(); }
};

/// How the bytes of a filter stand for real numbers.
struct FilterQuantization {
  /// One, or one per output channel.
  std::span<const float> scales;
  int32_t zeroPoint = 0;

  float scaleOf(int channel) const { return scales[scales.size() == 1 ? 0 : channel]; }
};

/// An int8 or uint8 filter in the order in which the kernel reads it, still in one byte per weight.
class PackedIntegerFilter : public PackedTensor {
 public:
  /// `filter` is a matrix of all output channels by depth, or with `isDepthFirst` its transpose.
  PackedIntegerFilter(const Tensor& filter, const IntegerConvolutionShape& shape, bool isDepthFirst);
  void unpackInto(Tensor& plain) const override;

  /// The weights of 8 channels. Each group has its own blocks.
  const int8_t* block(int index) const { return weights_.data<int8_t>() + index * blockSize_; }
  /// What was added to each weight to make it signed.
  int32_t shift() const { return shift_; }
  /// Of the signed weights of one of all the output channels.
  int32_t sum(int channel) const { return sums_.data<int32_t>()[channel]; }

 private:
  /// Calls `visit(plainIndex, packedIndex, count)` for runs of weights that are adjacent in both forms.
  template <typename Visit>
  void forEachRun(Visit visit) const;

  int groups_;
  int channels_;
  int depth_;
  bool isDepthFirst_;
  int32_t shift_;
  int blockSize_;
  Buffer weights_;
  Buffer sums_;
};

/// From bytes to bytes.
class ByteConvolution {
 public:
  /// `biases` is empty, or has one per output channel in steps of the input's scale times the filter's.
  ByteConvolution(const IntegerConvolutionShape& shape, std::shared_ptr<const PackedIntegerFilter> filter,
                  const FilterQuantization& quantization, std::span<const int32_t> biases, const ByteFormat& input,
                  const ByteResult& result);

  void run(const uint8_t* input, uint8_t* output) const;

 private:
  IntegerConvolutionShape shape_;
  std::shared_ptr<const PackedIntegerFilter> filter_;
  int32_t filterZeroPoint_;
  ByteFormat input_;
  ByteResult result_;
  Buffer terms_;
};

/// From bytes, whose format may differ from image to image, to floats clamped to [min, max].
class HybridConvolution {
 public:
  HybridConvolution(const IntegerConvolutionShape& shape, std::shared_ptr<const PackedIntegerFilter> filter,
                    const FilterQuantization& quantization, std::span<const float> biases, float min, float max);

  /// `formats` has one for all images or one for each, all signed or all not.
  void run(const uint8_t* input, std::span<const ByteFormat> formats, float* output) const;
  /// First quantises each image to its own range.
  void run(const float* input, float* output) const;

 private:
  IntegerConvolutionShape shape_;
  std::shared_ptr<const PackedIntegerFilter> filter_;
  int32_t filterZeroPoint_;
  float min_;
  float max_;
  Buffer terms_;
};

/// From bytes to bytes, with one input and one output channel in each group.
class ByteDepthwiseConvolution {
 public:
  /// `filter` is int8 or uint8, in the order rows, columns, channels.
  ByteDepthwiseConvolution(const IntegerConvolutionShape& shape, const Tensor& filter,
                           const FilterQuantization& quantization, std::span<const int32_t> biases,
                           const ByteFormat& input, const ByteResult& result);

  void run(const uint8_t* input, uint8_t* output) const;

 private:
  template <bool kOfBytes>
  class Worker;

  IntegerConvolutionShape shape_;
  ByteFormat input_;
  ByteResult result_;
  bool usesByteDot_;
  /// What the dot product needs added to the input.
  int32_t inputShift_;
  /// The filter's rows are taken in bands of as many as one dot product sums.
  int bands_;
  /// How many rows of the output have their windows within the same bands. Each has its own shifted weights.
  int rowsPerPass_;
  Buffer weights_;
  Buffer terms_;
};

}  // namespace sigrun::kernels
