// The custom ops of MediaPipe and of TensorFlow's own models, and Flex ops.
#include <limits>

#include "import/tensorflow/lowering.h"
#include "import/tflite/layers.h"

namespace sigrun::tflite {
namespace {

/// MediaPipe's options are the structs of TFLite's C API, whose enum of paddings starts with "unknown".
bool isSamePadding(const OpSite& site) { return site.options().integer("padding") == 1; }

void transposedConvolutionWithBias(OpSite& site) {
  const Attributes& options = site.options();
  const Shape& filter = site.inputTensor(1).shape;
  requireValidModel(filter.rank() == 4, "its weights have the shape ", filter);
  const int64_t strideHeight = options.integer("stride_h");
  const int64_t strideWidth = options.integer("stride_w");
  const bool isSame = isSamePadding(site);
  const NodeWriter ints = site.ints();
  const Value x = site.input(0);
  const Value scaled = ints.add("Mul", {site.add("Shape", {x}), site.indices({1, strideHeight, strideWidth, 0})});
  const Value rest =
      site.indices({0, isSame ? 0 : filter[1] - strideHeight, isSame ? 0 : filter[2] - strideWidth, filter[0]});
  const Value result = site.add("Conv2DBackpropInput", {ints.add("AddV2", {scaled, rest}), site.input(1), x},
                                windowAttributes(options, isSame).setText("filter_format", "OHWI"));
  site.setOutput(withBias(site, result, 2));
}

/// Its second output has the place of each maximum in its window, row by row, as a float.
void maxPoolWithPlaces(OpSite& site) {
  const Attributes& options = site.options();
  const std::vector<int64_t> size = {1, options.integer("filter_h"), options.integer("filter_w"), 1};
  Attributes window = windowAttributes(options, isSamePadding(site));
  window.setIntegers("ksizes", size).setIntegers("rates", {1, 1, 1, 1});
  const Value x = site.input(0);
  const Value isImage = site.add("ExtractImagePatches", {site.add("OnesLike", {x})}, window);
  const Value patches =
      site.add("SelectV2", {site.cast(isImage, DataType::kBool), site.add("ExtractImagePatches", {x}, window),
                            site.number(std::numeric_limits<float>::lowest())});
  const Value shape =
      site.ints().concatenate({site.dimensions(patches, {0, 1, 2}), site.indices({-1}), site.dimensions(x, {3})}, 0);
  const Value windows = site.add("Reshape", {patches, shape});
  const Value places =
      site.add("ArgMax", {windows, site.index(3)}, Attributes().setType("output_type", DataType::kInt32));
  site.setOutput(site.add("Max", {windows, site.index(3)}));
  site.setOutput(site.ints().cast(places, site.outputTensor(1).dtype()), 1);
}

/// Puts each value at its place in a window of zeros.
void maxUnpool(OpSite& site) {
  const Attributes& options = site.options();
  const int64_t height = options.integer("filter_h");
  const int64_t width = options.integer("filter_w");
  requireSupported(height == options.integer("stride_h") && width == options.integer("stride_w"),
                   "windows that overlap or leave gaps");
  const NodeWriter ints = site.ints();
  const Value x = site.input(0);
  const Value places = site.as(site.inputTensor(1).dtype()).cast(site.input(1), DataType::kInt32);
  const Value isChosen = site.add("OneHot", {places, site.index(height * width), site.number(1), site.number(0)},
                                  Attributes().setInteger("axis", 3));
  const Value windows = site.add("Mul", {isChosen, site.add("ExpandDims", {x, site.index(3)})});
  const Value byRow =
      site.add("Reshape", {windows, ints.concatenate({site.dimensions(x, {0, 1, 2}), site.indices({height, -1})}, 0)});
  const Value rows = site.add("Transpose", {byRow, site.indices({0, 1, 3, 2, 4})});
  site.emit({rows, ints.add("Mul", {site.add("Shape", {x}), site.indices({1, height, width, 1})})});
}

/// A FlexBuffer does not tell 1 from 1.0 or true, so each option is given the kind that our op reads.
Attributes optionsOfKinds(const OpSite& site, std::initializer_list<const char*> numbers,
                          std::initializer_list<const char*> flags) {
  Attributes attrs = site.options();
  for (const char* name : numbers) {
    if (const auto* value = std::get_if<int64_t>(attrs.find(name))) attrs.setNumber(name, static_cast<float>(*value));
  }
  for (const char* name : flags) {
    if (const auto* value = std::get_if<int64_t>(attrs.find(name))) attrs.setFlag(name, *value != 0);
  }
  return attrs;
}

void detectionPostProcess(OpSite& site) {
  site.emit(
      site.inputs(),
      optionsOfKinds(site, {"nms_score_threshold", "nms_iou_threshold", "y_scale", "x_scale", "h_scale", "w_scale"},
                     {"use_regular_nms"}));
}

void audioSpectrogram(OpSite& site) { site.emit(site.inputs(), optionsOfKinds(site, {}, {"magnitude_squared"})); }

void mfcc(OpSite& site) {
  site.emit({site.input(0), site.scalarInput(1)},
            optionsOfKinds(site, {"upper_frequency_limit", "lower_frequency_limit"}, {}));
}

void flex(OpSite& site) {
  tensorflow::SourceNode node;
  node.op = site.options().text("op");
  node.name = site.outputCount() > 0 ? site.outputTensor().name : node.op;
  node.deferAttributes(site.options().text("node_def"), tensorflow::Level::kTop);
  requireSupported(node.attributes().functions.entries().empty(), "the functions of ", node.op);
  const tensorflow::Lowered lowered = tensorflow::lower(site.converter().graph(), node, site.inputs());
  if (lowered.node != nullptr) lowered.node->isControlTarget = true;
  for (int index = 0; index < site.outputCount(); ++index) {
    const bool areListed = !lowered.outputs.empty() || lowered.node == nullptr;
    requireValidModel(!areListed || index < lowered.outputs.size(), node.op, " has no output ", index);
    site.setOutput(areListed ? lowered.outputs[index] : lowered.node->output(index), index);
  }
}

}  // namespace

MappingTable customMappings() {
  using enum Operands;
  constexpr int kCustom = OpMapping::kCustom;
  constexpr const char* kPool = "padding stride_w stride_h filter_w filter_h fused_activation";
  static constexpr OpMapping kTable[] = {
      {kCustom, "Convolution2DTransposeBias", "", kReal, "padding stride_w stride_h", transposedConvolutionWithBias},
      {kCustom, "MaxPoolingWithArgmax2D", "", kReal, kPool, maxPoolWithPlaces},
      {kCustom, "MaxUnpooling2D", "Reshape", kReal, kPool, maxUnpool},
      {kCustom, "TFLite_Detection_PostProcess", "_DetectionPostProcess", kReal, "", detectionPostProcess},
      {kCustom, "AudioSpectrogram", "AudioSpectrogram", kReal, "", audioSpectrogram},
      {kCustom, "Mfcc", "Mfcc", kReal, "", mfcc},
  };
  return kTable;
}

const OpMapping& flexMapping() {
  static constexpr OpMapping kFlex = {OpMapping::kCustom, "Flex", "", Operands::kStored, "", flex};
  return kFlex;
}

}  // namespace sigrun::tflite
