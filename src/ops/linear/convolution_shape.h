// From a convolution node's attributes and shapes to what the kernels take.
#pragma once

#include <memory>

#include "kernels/convolution.h"
#include "ops/op.h"

namespace sigrun::ops {

/// A two-dimensional convolution, checked. Its images are NHWC, whatever the node's data_format.
struct ConvolutionShape {
  /// Without weights and epilogue.
  kernels::Convolution convolution;
  /// The filter as one matrix per group.
  kernels::MatrixLayout filter;
  Shape output;

  /// For FusedTail: the output channels, or 0 if the kernel cannot take the tail in `attrs`.
  int tailColumns(const Attributes& attrs) const;
  /// The filter as the kernel that runs this convolution wants it packed.
  kernels::MatrixLayout packingLayout() const;
};

/// `input` is in the node's data_format. A Conv2D's filter is HWIO, or OHWI if the attribute "filter_format" says so.
ConvolutionShape describeConvolution(const Attributes& attrs, const Shape& input, const Shape& filter);
ConvolutionShape describeDepthwise(const Attributes& attrs, const Shape& input, const Shape& filter);

/// The filter at input `index`, packed once per model. nullptr if it is not a constant.
std::shared_ptr<const kernels::PackedMatrices> packedWeights(PrepareContext& op, int index,
                                                             const kernels::MatrixLayout& layout);

}  // namespace sigrun::ops
