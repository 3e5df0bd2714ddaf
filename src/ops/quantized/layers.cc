// Convolutions and matrix products with 8-bit weights. Their inputs are the data, the filter and an optional bias.
//
// With "out_type" they go from bytes to bytes, and the bias is int32. Without it the output and the bias are float, and
// the data is bytes, or floats that are quantised on each run, each image or row to its own range.
#include "kernels/integer_convolution.h"
#include "ops/math/activation_attributes.h"
#include "ops/nn/window.h"
#include "ops/quantized/quantization_attributes.h"
#include "ops/quantized/tables.h"

namespace sigrun::ops {
namespace {

using kernels::ByteFormat;
using kernels::IntegerConvolutionShape;
using kernels::PackedIntegerFilter;

constexpr int kFilter = 1;
constexpr int kBias = 2;

int channelCount(const IntegerConvolutionShape& shape) { return shape.groups * shape.outputChannels; }

kernels::FilterQuantization filterQuantization(const PrepareContext& op, const IntegerConvolutionShape& shape) {
  const std::vector<float>& scales = scalesIn(op.attrs(), QuantizedRole::kFilter);
  require(scales.size() == 1 || scales.size() == channelCount(shape), "the filter has ", scales.size(), " scales for ",
          channelCount(shape), " channels");
  return {scales, byteFormatIn(op.attrs(), QuantizedRole::kFilter, op.input(kFilter).dtype()).zeroPoint};
}

template <typename T>
std::span<const T> biasesOf(PrepareContext& op, const IntegerConvolutionShape& shape) {
  if (op.inputCount() <= kBias) return {};
  require(op.input(kBias).size() == channelCount(shape), "the bias ", op.input(kBias), " does not fit ",
          channelCount(shape), " channels");
  return op.value(kBias).values<T>();
}

ByteFormat inputFormat(const PrepareContext& op) {
  return byteFormatIn(op.attrs(), QuantizedRole::kInput, op.input(0).dtype());
}

std::shared_ptr<const PackedIntegerFilter> packFilter(PrepareContext& op, const IntegerConvolutionShape& shape,
                                                      bool isDepthFirst) {
  const auto pack = [&](const Tensor& filter) {
    return std::make_shared<const PackedIntegerFilter>(filter, shape, isDepthFirst);
  };
  const std::string layout = concat("integer filter ", shape.groups, " ", shape.depth(), " ", isDepthFirst);
  auto packed = op.packedInput<PackedIntegerFilter>(kFilter, layout, pack);
  return packed ? packed : pack(op.value(kFilter));
}

template <typename Kernel>
Computation runOnBytes(Kernel kernel) {
  return [kernel = std::move(kernel)](RunContext& run) {
    kernel.run(bytesOf(run.input(0)), mutableBytesOf(run.output(0)));
  };
}

/// For a layer whose output has been declared.
Computation convolve(PrepareContext& op, const IntegerConvolutionShape& shape, bool isDepthFirst) {
  const kernels::FilterQuantization quantization = filterQuantization(op, shape);
  op.declareMultiplyAdds(shape.multiplyAdds());
  if (op.attrs().has("out_type")) {
    const std::span<const int32_t> biases = biasesOf<int32_t>(op, shape);
    return runOnBytes(kernels::ByteConvolution(shape, packFilter(op, shape, isDepthFirst), quantization, biases,
                                               inputFormat(op), byteResultIn(op.attrs())));
  }
  const std::span<const float> biases = biasesOf<float>(op, shape);
  const kernels::Activation clamp = activationIn(op.attrs());
  const kernels::HybridConvolution kernel(shape, packFilter(op, shape, isDepthFirst), quantization, biases, clamp.min,
                                          clamp.max);
  if (op.input(0).dtype() == DataType::kFloat) {
    return [kernel](RunContext& run) { kernel.run(run.input(0).data<float>(), run.output(0).mutableData<float>()); };
  }
  return [kernel, format = inputFormat(op)](RunContext& run) {
    kernel.run(bytesOf(run.input(0)), {&format, 1}, run.output(0).mutableData<float>());
  };
}

/// Declares the output of a convolution whose filter has the window on its axes 1 and 2.
IntegerConvolutionShape slideFilter(PrepareContext& op, int64_t groups, int64_t outputChannels) {
  const Shape& image = op.input(0).shape();
  const Shape& filter = op.input(kFilter).shape();
  const ImageLayout layout(op.attrs(), 2);
  const IntegerConvolutionShape shape{static_cast<int>(image[0]),
                                      convolutionAxis(op.attrs(), layout, image, 0, filter[1]),
                                      convolutionAxis(op.attrs(), layout, image, 1, filter[2]),
                                      static_cast<int>(groups),
                                      static_cast<int>(image[3] / groups),
                                      static_cast<int>(outputChannels / groups)};
  op.declareOutput(0, op.attrs().type("out_type", DataType::kFloat),
                   {shape.batch, shape.rows.output, shape.columns.output, outputChannels});
  return shape;
}

void requireImageAndFilter(const PrepareContext& op, FunctionRef<bool(const Shape&, const Shape&)> doChannelsFit) {
  const TensorType& image = op.input(0);
  const TensorType& filter = op.input(kFilter);
  require(image.rank() == 4 && filter.rank() == 4 && image.dim(3) > 0 && filter.size() > 0 &&
              doChannelsFit(image.shape(), filter.shape()),
          "the filter ", filter, " does not fit the input ", image);
}

/// The filter is [outputs, height, width, inputs of one group].
Computation convolution(PrepareContext& op) {
  requireImageAndFilter(op, [](const Shape& image, const Shape& filter) {
    return image[3] % filter[3] == 0 && filter[0] % (image[3] / filter[3]) == 0;
  });
  const TensorType& filter = op.input(kFilter);
  return convolve(op, slideFilter(op, op.input(0).dim(3) / filter.dim(3), filter.dim(0)), false);
}

/// The filter is [1, height, width, channels].
Computation depthwiseConvolution(PrepareContext& op) {
  requireImageAndFilter(
      op, [](const Shape& image, const Shape& filter) { return filter[0] == 1 && filter[3] == image[3]; });
  const IntegerConvolutionShape shape = slideFilter(op, op.input(0).dim(3), op.input(0).dim(3));
  const kernels::FilterQuantization quantization = filterQuantization(op, shape);
  const std::span<const int32_t> biases = biasesOf<int32_t>(op, shape);
  op.declareMultiplyAdds(shape.multiplyAdds());
  return runOnBytes(kernels::ByteDepthwiseConvolution(shape, op.value(kFilter), quantization, biases, inputFormat(op),
                                                      byteResultIn(op.attrs())));
}

/// Multiplies the rows of the data, which has any rank, with a matrix, or with "adj_y" its transpose.
Computation matMul(PrepareContext& op) {
  const TensorType& rows = op.input(0);
  const TensorType& matrix = op.input(kFilter);
  const int depthAxis = op.attrs().flag("adj_y") ? 1 : 0;
  require(rows.rank() >= 1 && matrix.rank() == 2 && matrix.size() > 0 && rows.dim(-1) == matrix.dim(depthAxis),
          "the weights ", matrix, " do not fit the input ", rows);
  const IntegerConvolutionShape shape{.batch = static_cast<int>(rows.size() / rows.dim(-1)),
                                      .inputChannels = static_cast<int>(rows.dim(-1)),
                                      .outputChannels = static_cast<int>(matrix.dim(1 - depthAxis))};
  op.declareOutput(0, op.attrs().type("out_type", DataType::kFloat), Shape(rows.shape()).set(-1, shape.outputChannels));
  return convolve(op, shape, depthAxis == 0);
}

}  // namespace

OpTable quantizedLayerOps() {
  static constexpr OpDefinition kTable[] = {
      {"_QuantizedConv2D", convolution},
      {"_QuantizedDepthwiseConv2D", depthwiseConvolution},
      {"_QuantizedMatMul", matMul},
  };
  return kTable;
}

}  // namespace sigrun::ops
