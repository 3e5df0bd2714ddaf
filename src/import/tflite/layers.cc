// Convolutions, matrix products, pools and resizing. Those with 8-bit weights go to the integer kernels.
#include "import/tflite/layers.h"

#include <algorithm>

#include "ops/math/activation_attributes.h"

namespace sigrun::tflite {
namespace {

using kernels::Activation;
using ops::QuantizedRole;

constexpr int kFilter = 1;
constexpr int kBias = 2;

bool isSamePadding(const OpSite& site) { return site.options().integer("padding") == 0; }

Attributes windowOf(const OpSite& site) { return windowAttributes(site.options(), isSamePadding(site)); }

/// Early dynamic-range models call their signed weights uint8.
Value signedForRealInput(const NodeWriter& nodes, Value weights, const TensorSpec& tensor, const TensorSpec& input) {
  if (input.isQuantized() || tensor.dtype() != DataType::kUint8 || tensor.quantization.zeroPoints[0] != 0)
    return weights;
  return nodes.as(DataType::kUint8).add("Bitcast", {weights}, Attributes().setType("type", DataType::kInt8));
}

bool hasIntegerActivations(const OpSite& site) {
  return site.inputTensor(0).isByteActivation() && site.outputTensor().isByteActivation() &&
         (!site.has(kBias) || site.inputTensor(kBias).dtype() == DataType::kInt32);
}

/// For 8-bit activations, or for the float ones of a dynamic-range model.
bool fitsIntegerKernel(const OpSite& site, int channelAxis) {
  return isIntegerFilter(site.inputTensor(kFilter), channelAxis) &&
         site.fusedActivation().kind != Activation::Kind::kTanh &&
         (hasIntegerActivations(site) ||
          (site.inputTensor(0).dtype() == DataType::kFloat && site.outputTensor().dtype() == DataType::kFloat));
}

void emitIntegerLayer(const OpSite& site, const char* op, Value x, Value filter, Attributes attrs) {
  describeQuantization(attrs, QuantizedRole::kInput, site.inputTensor(0));
  describeQuantization(attrs, QuantizedRole::kFilter, site.inputTensor(kFilter));
  describeQuantization(attrs, QuantizedRole::kOutput, site.outputTensor());
  ops::setActivation(attrs, site.fusedActivation());
  std::vector<Value> inputs = {x, signedForRealInput(site, filter, site.inputTensor(kFilter), site.inputTensor(0))};
  if (site.has(kBias)) inputs.push_back(hasIntegerActivations(site) ? site.storedInput(kBias) : site.input(kBias));
  site.setStoredOutput(site.as(site.inputTensor(0).dtype()).add(op, std::move(inputs), std::move(attrs)));
}

const Shape& filterShape(const OpSite& site, int rank) {
  const Shape& shape = site.inputTensor(kFilter).shape;
  requireValidModel(shape.rank() == rank, "its weights have the shape ", shape, ", not one of rank ", rank);
  return shape;
}

/// The image of an integer convolution. If that was just padded with its zero point, the window does so instead.
Value imageWithoutPadding(const OpSite& site, Attributes& window) {
  const Value image = site.storedInput(0);
  const Node& pad = *image.node;
  if (isSamePadding(site) || !pad.attrs.flag("_pads_with_zero_point")) return image;
  const ConstantPtr paddings = constantOf(pad.input(1));
  if (!paddings || paddings->type().shape() != Shape{4, 2} || !isInteger(paddings->type().dtype())) return image;
  std::vector<int64_t> sizes = paddings->tensor().toIntegers();
  if ((sizes[0] | sizes[1] | sizes[6] | sizes[7]) != 0) return image;
  window.setText("padding", "EXPLICIT").setIntegers("explicit_paddings", std::move(sizes));
  return pad.input(0);
}

void convolution(OpSite& site) {
  Attributes window = windowOf(site);
  if (fitsIntegerKernel(site, 0)) {
    const Value image = imageWithoutPadding(site, window);
    return emitIntegerLayer(site, "_QuantizedConv2D", image, site.storedInput(kFilter), std::move(window));
  }
  window.setText("filter_format", "OHWI");
  site.setOutput(withBias(site, site.add("Conv2D", {site.input(0), site.input(kFilter)}, std::move(window)), kBias));
}

void depthwiseConvolution(OpSite& site) {
  const Shape& filter = filterShape(site, 4);
  // The option of this meaning is wrong in some files.
  const Shape& declaredImage = site.inputTensor(0).shape;
  const int64_t multiplier = declaredImage.rank() == 4 && declaredImage[3] > 0 && filter[3] % declaredImage[3] == 0
                                 ? filter[3] / declaredImage[3]
                                 : site.options().integer("depth_multiplier");
  requireValidModel(multiplier > 0 && filter[3] % multiplier == 0, "its weights ", filter, " do not fit its input");
  Attributes window = windowOf(site);
  if (!fitsIntegerKernel(site, 3) || !hasIntegerActivations(site)) {
    const Value weights = site.reshape(site.input(kFilter), {filter[1], filter[2], filter[3] / multiplier, multiplier});
    const Value result = site.add("DepthwiseConv2dNative", {site.input(0), weights}, std::move(window));
    return site.setOutput(withBias(site, result, kBias));
  }

  const Value image = imageWithoutPadding(site, window);
  const Value weights = site.storedInput(kFilter);
  if (multiplier == 1) return emitIntegerLayer(site, "_QuantizedDepthwiseConv2D", image, weights, std::move(window));
  // Each input channel is then a group of an ordinary convolution.
  const Value perChannel =
      site.as(site.inputTensor(kFilter).dtype()).add("Transpose", {weights, site.indices({3, 1, 2, 0})});
  emitIntegerLayer(site, "_QuantizedConv2D", image, perChannel, std::move(window));
}

/// Its inputs are the output's shape, the filter, the image and the bias.
void emitTransposed(const OpSite& site, Attributes window) {
  const NodeWriter floats = site.as(DataType::kFloat);
  Value result = floats.add(site.target(), {site.input(0), site.input(kFilter), site.input(2)}, std::move(window));
  if (site.has(3)) result = floats.add("AddV2", {result, site.input(3)});
  site.setStoredOutput(site.quantize(floats.activate(result, site.fusedActivation()), site.outputTensor()));
}

void transposedConvolution(OpSite& site) { emitTransposed(site, windowOf(site).setText("filter_format", "OHWI")); }

Attributes volumeWindowOf(const OpSite& site) {
  const auto along = [&](const char* depth, const char* height, const char* width) {
    const Attributes& options = site.options();
    return std::vector<int64_t>{1, options.integer(depth), options.integer(height), options.integer(width), 1};
  };
  return windowOf(site)
      .setIntegers("strides", along("stride_d", "stride_h", "stride_w"))
      .setIntegers("dilations", along("dilation_d", "dilation_h", "dilation_w"));
}

void volumeConvolution(OpSite& site) {
  site.setOutput(withBias(site, site.add("Conv3D", {site.input(0), site.input(kFilter)}, volumeWindowOf(site)), kBias));
}

void transposedVolumeConvolution(OpSite& site) { emitTransposed(site, volumeWindowOf(site)); }

/// The input of FULLY_CONNECTED as the rows that its weights multiply.
Value rowsOf(const OpSite& site, const NodeWriter& nodes, Value x) {
  if (site.options().flag("keep_num_dims")) return x;
  if (!site.inputTensor(kFilter).declaredShape.known()) {
    const Value depth = site.dimensions(site.storedInput(kFilter), {1});
    return nodes.add("Reshape", {x, site.ints().concatenate({site.indices({-1}), depth}, 0)});
  }
  const int64_t depth = filterShape(site, 2)[1];
  const auto& dims = site.inputTensor(0).declaredShape.dims;
  return dims && dims->size() == 2 && dims->back() == depth ? x : nodes.reshape(x, {-1, depth});
}

void fullyConnected(OpSite& site) {
  requireSupported(site.options().integer("weights_format") == 0, "shuffled weights");
  if (fitsIntegerKernel(site, 0)) {
    const Value rows = rowsOf(site, site.as(site.inputTensor(0).dtype()), site.storedInput(0));
    return emitIntegerLayer(site, "_QuantizedMatMul", rows, site.storedInput(kFilter),
                            Attributes().setFlag("adj_y", true));
  }
  const std::vector<Value> operands = {rowsOf(site, site, site.input(0)), site.input(kFilter)};
  const Value product = site.options().flag("keep_num_dims") && site.inputTensor(0).shape.rank() != 2
                            ? site.add("BatchMatMulV2", operands, Attributes().setFlag("adj_y", true))
                            : site.add("MatMul", operands, Attributes().setFlag("transpose_b", true));
  site.setOutput(withBias(site, product, kBias));
}

void batchMatMul(OpSite& site) {
  const Attributes& options = site.options();
  if (site.inputTensor(kFilter).shape.rank() == 2 && !options.flag("adj_x") &&
      fitsIntegerKernel(site, options.flag("adj_y") ? 0 : 1)) {
    return emitIntegerLayer(site, "_QuantizedMatMul", site.storedInput(0), site.storedInput(kFilter), options);
  }
  if (site.outputTensor().dtype() == DataType::kInt32) {
    // The sums of 8-bit products as they are.
    const auto widened = [&](int input) {
      const TensorSpec& tensor = site.inputTensor(input);
      const Value wide = site.as(tensor.dtype()).cast(site.storedInput(input), DataType::kInt32);
      return tensor.isQuantized() ? site.ints().add("Sub", {wide, site.index(tensor.quantization.zeroPoints[0])})
                                  : wide;
    };
    return site.setStoredOutput(site.ints().add(site.target(), {widened(0), widened(1)}, options));
  }
  site.emit(site.inputs(), options);
}

Attributes poolOf(const OpSite& site) {
  Attributes attrs = windowOf(site);
  attrs.erase("dilations");
  return attrs.setIntegers("ksize", {1, site.options().integer("filter_h"), site.options().integer("filter_w"), 1});
}

/// Runs `op`, which takes floats and 8-bit integers.
Value onBytesOrFloats(const OpSite& site, const char* op, Attributes attrs) {
  if (site.dtype() != DataType::kInt16) return site.add(op, {site.input(0)}, std::move(attrs));
  const NodeWriter floats = site.as(DataType::kFloat);
  const Value result = floats.add(op, {site.cast(site.input(0), DataType::kFloat)}, std::move(attrs));
  return floats.cast(floats.add("Round", {result}), site.dtype());
}

void pool(OpSite& site) { site.setOutput(onBytesOrFloats(site, site.target(), poolOf(site))); }

void l2Pool(OpSite& site) {
  site.setOutput(site.add("Sqrt", {site.add("AvgPool", {site.add("Square", {site.input(0)})}, poolOf(site))}));
}

void resizeBilinear(OpSite& site) {
  const TensorSpec& input = site.inputTensor(0);
  const TensorSpec& output = site.outputTensor();
  if (input.dtype() == DataType::kFloat || input.dtype() == DataType::kInt16)
    return site.emit(site.inputs(), site.options());
  requireValidModel(input.dtype() == output.dtype(), "its input and output have different dtypes");
  site.setStoredOutput(
      site.as(input.dtype()).add("_QuantizedResizeBilinear", {site.storedInput(0), site.input(1)}, site.options()));
}

}  // namespace

Attributes windowAttributes(const Attributes& options, bool isSame) {
  Attributes attrs;
  attrs.setText("padding", isSame ? "SAME" : "VALID");
  attrs.setIntegers("strides", {1, options.integer("stride_h"), options.integer("stride_w"), 1});
  attrs.setIntegers("dilations", {1, options.integer("dilation_h", 1), options.integer("dilation_w", 1), 1});
  return attrs;
}

bool isIntegerFilter(const TensorSpec& weights, int channelAxis) {
  const TensorQuantization& quantization = weights.quantization;
  return weights.isQuantizedTo8Bits() && (weights.isQuantizedPerTensor() || quantization.axis == channelAxis) &&
         std::ranges::count(quantization.zeroPoints, quantization.zeroPoints[0]) == quantization.zeroPoints.size();
}

Value multiplyByWeights(const NodeWriter& nodes, Value x, const TensorSpec& xTensor, Value weights,
                        const TensorSpec& weightsTensor) {
  Attributes attrs;
  attrs.setFlag("adj_y", true);
  if (!isIntegerFilter(weightsTensor, 0) || (xTensor.isQuantized() && !xTensor.isByteActivation())) {
    return nodes.add("BatchMatMulV2", {nodes.dequantize(x, xTensor), nodes.dequantize(weights, weightsTensor)}, attrs);
  }
  describeQuantization(attrs, QuantizedRole::kInput, xTensor);
  describeQuantization(attrs, QuantizedRole::kFilter, weightsTensor);
  return nodes.as(xTensor.dtype())
      .add("_QuantizedMatMul", {x, signedForRealInput(nodes, weights, weightsTensor, xTensor)}, std::move(attrs));
}

Value withBias(const OpSite& site, Value x, int bias) {
  return site.has(bias) ? site.add("AddV2", {x, site.input(bias)}) : x;
}

MappingTable layerMappings() {
  using enum Operands;
  constexpr const char* kPool = "padding:b stride_w:i stride_h:i filter_w:i filter_h:i fused_activation:b";
  constexpr const char* kVolume =
      "padding:b stride_d:i stride_w:i stride_h:i fused_activation:b dilation_d:i=1 dilation_w:i=1 dilation_h:i=1";
  static constexpr OpMapping kTable[] = {
      {3, "CONV_2D", "", kReal, "padding:b stride_w:i stride_h:i fused_activation:b dilation_w:i=1 dilation_h:i=1",
       convolution},
      {4, "DEPTHWISE_CONV_2D", "", kReal,
       "padding:b stride_w:i stride_h:i depth_multiplier:i fused_activation:b dilation_w:i=1 dilation_h:i=1",
       depthwiseConvolution},
      {67, "TRANSPOSE_CONV", "Conv2DBackpropInput", kReal, "padding:b stride_w:i stride_h:i fused_activation:b",
       transposedConvolution},
      {132, "CONV_3D", "", kReal, kVolume, volumeConvolution},
      {141, "CONV_3D_TRANSPOSE", "Conv3DBackpropInputV2", kReal, kVolume, transposedVolumeConvolution},
      {9, "FULLY_CONNECTED", "", kReal, "fused_activation:b weights_format:b keep_num_dims:f", fullyConnected},
      {126, "BATCH_MATMUL", "BatchMatMulV2", kReal, "adj_x:f adj_y:f", batchMatMul},
      {1, "AVERAGE_POOL_2D", "AvgPool", kMoved, kPool, pool},
      {17, "MAX_POOL_2D", "MaxPool", kMoved, kPool, pool},
      {12, "L2_POOL_2D", "", kReal, kPool, l2Pool},
      {23, "RESIZE_BILINEAR", "ResizeBilinear", kReal, "- - align_corners:f half_pixel_centers:f", resizeBilinear},
      {97, "RESIZE_NEAREST_NEIGHBOR", "ResizeNearestNeighbor", kMoved, "align_corners:f half_pixel_centers:f"},
  };
  return kTable;
}

}  // namespace sigrun::tflite
