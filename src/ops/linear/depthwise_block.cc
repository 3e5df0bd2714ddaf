#include "ops/linear/depthwise_block.h"

#include "ops/linear/convolution_shape.h"
#include "ops/linear/fused_tail.h"
#include "ops/linear/tables.h"

namespace sigrun::ops {
namespace {

Computation depthwiseBlock(PrepareContext& op) {
  const auto stages = std::dynamic_pointer_cast<BlockStages>(op.attrs().object("stages"));
  requireValidModel(stages != nullptr, "the block has no stages");

  std::vector<kernels::Convolution> convolutions;
  std::optional<FusedTail> tail;
  Shape image = op.input(0).shape();
  int64_t multiplyAdds = 0;
  const auto addStage = [&](const Attributes& attrs, auto describe) {
    require(!tail || tail->isInKernel() || image.elementCount() == 0, "a bias or scale does not fit shape ", image);
    const int filterInput = static_cast<int>(convolutions.size()) + 1;
    ConvolutionShape shape = describe(attrs, image, op.input(filterInput).shape());
    requireSupported(image.elementCount() > 0 || shape.output.elementCount() == 0, "an image of shape ", image,
                     " cannot be padded");
    image = shape.output;
    tail.emplace(op, attrs, TensorType(DataType::kFloat, image), shape.tailColumns(attrs));
    shape.convolution.weights = packedWeights(op, filterInput, shape.packingLayout());
    requireValidModel(shape.convolution.weights != nullptr, "a filter of the block is not constant");
    shape.convolution.epilogue = tail->epilogue();
    if (image.elementCount() > 0) multiplyAdds += shape.convolution.multiplyAdds();
    convolutions.push_back(std::move(shape.convolution));
  };
  if (stages->expansion) addStage(*stages->expansion, describeConvolution);
  addStage(stages->depthwise, describeDepthwise);
  if (stages->projection) addStage(*stages->projection, describeConvolution);
  op.declareMultiplyAdds(multiplyAdds);

  const int depthwise = stages->expansion ? 1 : 0;
  return tail->around(
      op, [depthwise, convolutions = std::move(convolutions)](RunContext& run, const float* residual, Tensor& output) {
        const kernels::DepthwiseBlock block{depthwise == 1 ? convolutions.data() : nullptr, &convolutions[depthwise],
                                            depthwise + 1 < convolutions.size() ? &convolutions.back() : nullptr};
        kernels::convolveBlock(block, run.input(0).data<float>(), residual, output.mutableData<float>());
      });
}

}  // namespace

OpTable depthwiseBlockOps() {
  static constexpr OpDefinition kTable[] = {{kDepthwiseBlock, depthwiseBlock}};
  return kTable;
}

}  // namespace sigrun::ops
