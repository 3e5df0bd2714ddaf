#include "ops/linear/convolution_shape.h"

#include "ops/linear/fused_tail.h"
#include "ops/nn/window.h"

namespace sigrun::ops {
namespace {

struct FilterSizes {
  int height;
  int width;
  int groupChannels;
  int outputChannels;
};

ConvolutionShape describe(const Attributes& attrs, const Shape& input, const FilterSizes& filter) {
  const ImageLayout layout(attrs, 2);
  const WindowAxis y = convolutionAxis(attrs, layout, input, 0, filter.height);
  const WindowAxis x = convolutionAxis(attrs, layout, input, 1, filter.width);
  const int channels = input[layout.channelAxis()];
  require(filter.groupChannels > 0 && filter.outputChannels > 0, "the filter has no elements");
  require(channels > 0 && channels % filter.groupChannels == 0, "the input has ", channels,
          " channels, which is no multiple of the filter's ", filter.groupChannels);
  const int groups = channels / filter.groupChannels;
  require(filter.outputChannels % groups == 0, "the filter's ", filter.outputChannels,
          " output channels do not divide into ", groups, " groups");

  const int columns = filter.outputChannels / groups;
  return {.convolution = {static_cast<int>(input[0]), y, x, channels, filter.outputChannels, groups},
          .filter = {.matrices = groups,
                     .matrixStride = columns,
                     .segments = filter.height * filter.width,
                     .segmentStride = filter.groupChannels * filter.outputChannels,
                     .segmentLength = filter.groupChannels,
                     .rowStride = filter.outputChannels,
                     .columns = columns},
          .output = {input[0], y.output, x.output, filter.outputChannels}};
}

void requireFilter(const Shape& filter) {
  require(filter.rank() == 4 && filter.elementCount() > 0, "the filter must have rank 4 and elements, got shape ",
          filter);
}

}  // namespace

int ConvolutionShape::tailColumns(const Attributes& attrs) const {
  return convolution.isDepthwise() && attrs.flag(tail::kHasResidual) ? 0 : convolution.outputChannels;
}

kernels::MatrixLayout ConvolutionShape::packingLayout() const {
  if (!convolution.isDepthwise()) return filter;
  return {.segmentLength = filter.segments,
          .rowStride = filter.segmentStride,
          .columns = convolution.outputChannels,
          .columnStride = filter.columnStride};
}

ConvolutionShape describeConvolution(const Attributes& attrs, const Shape& input, const Shape& filter) {
  requireFilter(filter);
  const int32_t* dims = filter.begin();
  const std::string_view format = attrs.text("filter_format", "HWIO");
  if (format == "HWIO") return describe(attrs, input, {dims[0], dims[1], dims[2], dims[3]});

  requireSupported(format == "OHWI", "filter_format ", format, " is not supported");
  ConvolutionShape shape = describe(attrs, input, {dims[1], dims[2], dims[3], dims[0]});
  kernels::MatrixLayout& matrices = shape.filter;
  matrices.rowStride = 1;
  matrices.segmentStride = matrices.segmentLength;
  matrices.columnStride = matrices.rows();
  matrices.matrixStride = matrices.columns * matrices.rows();
  return shape;
}

ConvolutionShape describeDepthwise(const Attributes& attrs, const Shape& input, const Shape& filter) {
  requireFilter(filter);
  const int32_t* dims = filter.begin();
  const ConvolutionShape shape = describe(attrs, input, {dims[0], dims[1], 1, dims[2] * dims[3]});
  require(shape.convolution.inputChannels == dims[2], "the input has ", shape.convolution.inputChannels,
          " channels and the filter ", dims[2]);
  return shape;
}

std::shared_ptr<const kernels::PackedMatrices> packedWeights(PrepareContext& op, int index,
                                                             const kernels::MatrixLayout& layout) {
  if (!op.constant(index)) return nullptr;
  return op.packedInput<kernels::PackedMatrices>(index, layout.key(), [&](const Tensor& plain) {
    return std::make_shared<kernels::PackedMatrices>(layout, plain.data<float>());
  });
}

}  // namespace sigrun::ops
