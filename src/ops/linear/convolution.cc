// Two-dimensional convolutions and their transposes.
#include <algorithm>

#include "kernels/matmul.h"
#include "kernels/strided_copy.h"
#include "ops/linear/convolution_shape.h"
#include "ops/linear/fused_tail.h"
#include "ops/linear/tables.h"
#include "ops/nn/window.h"

namespace sigrun::ops {
namespace {

enum class Direction { kForward, kTransposed };

/// For the dtypes that have no fast kernel. `filter` has a row per input channel of this direction.
template <typename T>
void convolvePlainly(const kernels::Convolution& convolution, const kernels::MatrixLayout& filter, Direction direction,
                     const T* input, const T* weights, T* output) {
  // Unsigned integers wrap around without undefined behaviour.
  using Wide = std::conditional_t<std::is_integral_v<T>, uint32_t, T>;
  const WindowAxis& y = convolution.y;
  const WindowAxis& x = convolution.x;
  for (int pixel = 0; pixel < convolution.batch * convolution.outputPixels(); ++pixel) {
    for (int tap = 0; tap < convolution.taps(); ++tap) {
      checkTimeoutAfter(int64_t{convolution.inputChannels} * filter.columns);
      const int inputY = y.inputAt(pixel / x.output % y.output, tap / x.kernel);
      const int inputX = x.inputAt(pixel % x.output, tap % x.kernel);
      if (!y.isInside(inputY) || !x.isInside(inputX)) continue;
      const int tapped = (pixel / convolution.outputPixels() * y.input + inputY) * x.input + inputX;
      const T* from = input + (direction == Direction::kForward ? tapped : pixel) * convolution.inputChannels;
      T* to = output + (direction == Direction::kForward ? pixel : tapped) * convolution.outputChannels;
      for (int channel = 0; channel < convolution.inputChannels; ++channel) {
        const int group = channel / filter.segmentLength;
        const T* row = weights + group * filter.matrixStride + tap * filter.segmentStride +
                       channel % filter.segmentLength * filter.rowStride;
        for (int column = 0; column < filter.columns; ++column) {
          T& sum = to[group * filter.columns + column];
          sum = static_cast<T>(Wide(sum) + Wide(from[channel]) * Wide(row[column * filter.columnStride]));
        }
      }
    }
  }
}

constexpr int64_t kToChannelsLast[] = {0, 2, 3, 1};
constexpr int64_t kToChannelsFirst[] = {0, 3, 1, 2};

/// The filter is input 1.
Computation prepareConvolution(PrepareContext& op, ConvolutionShape shape, Direction direction, int imageInput) {
  const DataType dtype = op.input(imageInput).dtype();
  require(op.input(1).dtype() == dtype, "the input is ", dtype, " and the filter ", op.input(1).dtype());
  const bool isChannelsFirst = ImageLayout(op.attrs(), 2).isChannelsFirst();
  const Shape nhwc = shape.output;
  const TensorType sums(dtype, isChannelsFirst ? kernels::permuted(nhwc, kToChannelsFirst) : nhwc);
  const bool isFast = dtype == DataType::kFloat && op.input(imageInput).size() > 0;
  const FusedTail tail(op, op.attrs(), sums, isFast && !isChannelsFirst ? shape.tailColumns(op.attrs()) : 0);

  const kernels::MatrixLayout packing = direction == Direction::kForward ? shape.packingLayout() : shape.filter;
  const std::shared_ptr<const kernels::PackedMatrices> weights = isFast ? packedWeights(op, 1, packing) : nullptr;
  shape.convolution.weights = weights;
  shape.convolution.epilogue = tail.epilogue();
  if (sums.size() > 0 && op.input(imageInput).size() > 0) op.declareMultiplyAdds(shape.convolution.multiplyAdds());

  auto convolveImage = [=, shape = std::move(shape)](RunContext& run, const Tensor& image, const float* residual,
                                                     Tensor& output) mutable {
    kernels::Convolution& convolution = shape.convolution;
    if (!isFast) {
      return dispatch(kFloatTypes + Types<int32_t>(), dtype, [&]<typename T>() {
        std::ranges::fill(output.mutableValues<T>(), T());
        if (image.size() == 0) return;
        convolvePlainly(convolution, shape.filter, direction, image.data<T>(), run.input(1).data<T>(),
                        output.mutableData<T>());
      });
    }
    if (!weights) convolution.weights = std::make_shared<kernels::PackedMatrices>(packing, run.input(1).data<float>());
    if (direction == Direction::kTransposed) {
      kernels::convolveTransposed(convolution, image.data<float>(), residual, output.mutableData<float>());
    } else {
      kernels::convolve(convolution, image.data<float>(), residual, output.mutableData<float>());
    }
    convolution.weights = weights;
  };
  return tail.around(op, [=, convolveImage = std::move(convolveImage)](RunContext& run, const float* residual,
                                                                       Tensor& output) mutable {
    if (!isChannelsFirst) return convolveImage(run, run.input(imageInput), residual, output);
    Tensor image(dtype, nhwc);
    convolveImage(run, kernels::transpose(run.input(imageInput), kToChannelsLast), nullptr, image);
    kernels::StridedCopy(dtype, kernels::CopyPattern::transposition(nhwc, kToChannelsFirst)).run(image, output);
  });
}

Computation convolution(PrepareContext& op) {
  return prepareConvolution(op, describeConvolution(op.attrs(), op.input(0).shape(), op.input(1).shape()),
                            Direction::kForward, 0);
}

Computation depthwiseConvolution(PrepareContext& op) {
  return prepareConvolution(op, describeDepthwise(op.attrs(), op.input(0).shape(), op.input(1).shape()),
                            Direction::kForward, 0);
}

/// The shape of the forward convolution's input. TensorFlow also takes just its height and width.
Shape forwardInputShape(PrepareContext& op, int64_t channels) {
  const Shape given(op.value(0).toIntegers());
  require(op.input(2).rank() == 4, "out_backprop must have rank 4, got shape ", op.input(2).shape());
  if (given.rank() != 2) return given;
  return Shape{op.input(2).dim(0), given[0], given[1]}.insert(ImageLayout(op.attrs(), 2).channelAxis(), channels);
}

/// Where the windows tile the output, as in U-Nets, each of a window's rows is one matrix product, whose columns are
/// the channels of adjacent pixels. Empty if that is not so, or if the filter's layout does not allow it.
Computation prepareAsProducts(PrepareContext& op, const ConvolutionShape& shape) {
  const auto& [batch, y, x, depth, channels, groups, weights, epilogue] = shape.convolution;
  const auto tiles = [](const WindowAxis& axis) {
    return axis.kernel == axis.stride && axis.dilation == 1 && axis.padBefore == 0 &&
           axis.input == axis.output * axis.stride;
  };
  const kernels::MatrixLayout& filter = shape.filter;
  const bool areTapsInLine = channels == 1 || filter.segmentStride == channels * filter.columnStride;
  const bool isFloat = op.input(1).dtype() == DataType::kFloat && op.input(2).dtype() == DataType::kFloat;
  const TensorType sums(DataType::kFloat, shape.output);
  if (!tiles(y) || !tiles(x) || groups != 1 || !areTapsInLine || !isFloat || sums.size() == 0 ||
      ImageLayout(op.attrs(), 2).isChannelsFirst())
    return {};

  const int columns = x.kernel * channels;
  const int outputRow = x.input * channels;
  const int filterRow = x.kernel * filter.segmentStride;
  const FusedTail tail(op, op.attrs(), sums, columns);
  kernels::MatrixProduct product{
      .batchAxes = {{y.kernel, 0, filterRow, outputRow}},
      .rowAxes = {{batch * y.output, x.output * depth, 0, y.kernel * outputRow}, {x.output, depth, 0, columns}},
      .right = {.matrices = y.kernel,
                .matrixStride = filterRow,
                .segmentLength = depth,
                .rowStride = filter.rowStride,
                .columns = columns,
                .columnStride = filter.segmentStride / channels},
      .epilogue = tail.epilogue()};
  product.packedRight = packedWeights(op, 1, product.right);
  op.declareMultiplyAdds(product.multiplyAdds());
  return tail.around(op, [product = std::move(product)](RunContext& run, const float* residual, Tensor& output) {
    kernels::multiplyMatrices(product, run.input(2).data<float>(), run.input(1).data<float>(), residual,
                              output.mutableData<float>());
  });
}

/// Runs `forward` the other way.
Computation prepareTransposed(PrepareContext& op, ConvolutionShape forward) {
  Shape gradient = op.input(2).shape();
  if (ImageLayout(op.attrs(), 2).isChannelsFirst()) gradient = kernels::permuted(gradient, kToChannelsLast);
  require(gradient == forward.output, "out_backprop has shape ", gradient,
          " as NHWC, but input_sizes and the filter give ", forward.output);
  kernels::Convolution& convolution = forward.convolution;
  forward.output = {convolution.batch, convolution.y.input, convolution.x.input, convolution.inputChannels};
  std::swap(convolution.inputChannels, convolution.outputChannels);
  std::swap(forward.filter.segmentLength, forward.filter.columns);
  std::swap(forward.filter.rowStride, forward.filter.columnStride);
  if (Computation products = prepareAsProducts(op, forward)) return products;
  return prepareConvolution(op, std::move(forward), Direction::kTransposed, 2);
}

Computation transposedConvolution(PrepareContext& op) {
  const Shape& filter = op.input(1).shape();
  if (op.attrs().text("filter_format", "HWIO") != "OHWI") {
    return prepareTransposed(op, describeConvolution(op.attrs(), forwardInputShape(op, filter[2]), filter));
  }
  // Here O and I are those of the transposed convolution, so the forward one has the filter IHWO.
  require(filter.rank() == 4, "the filter must have rank 4, got shape ", filter);
  Attributes attrs = op.attrs();
  attrs.erase("filter_format");
  ConvolutionShape forward =
      describeConvolution(attrs, forwardInputShape(op, filter[0]), {filter[1], filter[2], filter[0], filter[3]});
  forward.filter.segmentStride = filter[3];
  forward.filter.rowStride = filter.product(1, 4);
  return prepareTransposed(op, std::move(forward));
}

Computation transposedDepthwiseConvolution(PrepareContext& op) {
  const Shape& filter = op.input(1).shape();
  return prepareTransposed(op, describeDepthwise(op.attrs(), forwardInputShape(op, filter[2]), filter));
}

}  // namespace

OpTable convolutionOps() {
  static constexpr OpDefinition kTable[] = {
      {"Conv2D", convolution},
      {"DepthwiseConv2dNative", depthwiseConvolution},
      {"Conv2DBackpropInput", transposedConvolution},
      {"DepthwiseConv2dNativeBackpropInput", transposedDepthwiseConvolution},
  };
  return kTable;
}

}  // namespace sigrun::ops
