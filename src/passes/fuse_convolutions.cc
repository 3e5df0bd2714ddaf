// Joins convolutions with the padding before them, and with each other.
#include <algorithm>

#include "ops/linear/depthwise_block.h"
#include "ops/linear/fused_tail.h"
#include "passes/passes.h"
#include "passes/pattern.h"

namespace sigrun::passes {
namespace {

bool isChannelsLast(const Node& node) { return node.attrs.text("data_format", "NHWC") == "NHWC"; }

void absorbPadding(Rewriter& rewriter, Node& node) {
  if (node.op != "Conv2D" && node.op != "DepthwiseConv2dNative") return;
  if (node.attrs.text("padding") != "VALID" || !isChannelsLast(node)) return;
  Value image;
  Value sizes;
  if (!op("Pad", {any(image), constant(sizes)}).matches(node.input(0), rewriter)) return;
  const Tensor table = constantOf(sizes)->tensor();
  if (table.shape() != Shape{4, 2} || !isInteger(table.dtype())) return;
  std::vector<int64_t> paddings = table.toIntegers();
  if (std::ranges::min(paddings) < 0 || paddings[0] + paddings[1] + paddings[6] + paddings[7] != 0) return;
  node.inputs[0] = image;
  node.attrs.setText("padding", "EXPLICIT").setIntegers("explicit_paddings", std::move(paddings));
}

/// The type of the filter if `node` is this op on floats, NHWC, with a constant filter.
const TensorType* constantFilter(const Node& node, std::string_view op) {
  if (node.op != op || node.inputs.size() < 2 || !isChannelsLast(node)) return nullptr;
  const ConstantPtr filter = constantOf(node.inputs[1]);
  return filter && filter->type().dtype() == DataType::kFloat && filter->type().rank() == 4 ? &filter->type() : nullptr;
}

struct FilterSize {
  int64_t taps;
  int64_t inputChannels;
  int64_t outputChannels;
};

FilterSize sizeOf(const Node& convolution, const TensorType& filter) {
  if (convolution.op != "Conv2D") return {filter.shape().product(0, 2), 1, filter.shape().product(2, 4)};
  if (convolution.attrs.text("filter_format", "HWIO") == "OHWI")
    return {filter.shape().product(1, 3), filter.dim(3), filter.dim(0)};
  return {filter.shape().product(0, 2), filter.dim(2), filter.dim(3)};
}

/// Whether only the next stage reads `value`, and the kernel can do all of its node's tail.
bool isInnerStage(const Rewriter& rewriter, Value value, std::string_view op) {
  const Node& node = *value.node;
  const TensorType* filter = constantFilter(node, op);
  if (filter == nullptr || value.index != 0 || rewriter.useCount(value) != 1 ||
      node.attrs.flag(ops::tail::kHasResidual))
    return false;
  return std::ranges::all_of(std::array{ops::tail::kScale, ops::tail::kBias, ops::tail::kSlopes},
                             [&](std::string_view name) {
                               const int64_t size = node.attrs.has(name) ? node.attrs.constant(name)->type().size() : 1;
                               return size == 1 || size == sizeOf(node, *filter).outputChannels;
                             });
}

/// A larger filter on many channels is better off with Winograd.
bool isExpansionFor(const Rewriter& rewriter, const Node& depthwise) {
  const Node& node = *depthwise.inputs[0].node;
  if (!isInnerStage(rewriter, depthwise.inputs[0], "Conv2D")) return false;
  const FilterSize size = sizeOf(node, *constantFilter(node, "Conv2D"));
  const bool hasMultiplier = constantFilter(depthwise, "DepthwiseConv2dNative")->dim(3) != 1;
  return !hasMultiplier && (size.taps == 1 || size.inputChannels <= 4);
}

void replaceWithBlock(Rewriter& rewriter, Node& last, const Node& depthwise, const Node* projection) {
  const Node* expansion = isExpansionFor(rewriter, depthwise) ? depthwise.inputs[0].node : nullptr;
  if (expansion == nullptr && projection == nullptr) return;
  auto stages = std::make_shared<ops::BlockStages>();
  std::vector<Value> inputs = (expansion != nullptr ? *expansion : depthwise).inputs;
  stages->depthwise = depthwise.attrs;
  if (expansion != nullptr) {
    stages->expansion = expansion->attrs;
    inputs.push_back(depthwise.inputs[1]);
  }
  if (projection != nullptr) {
    stages->projection = projection->attrs;
    inputs.insert(inputs.end(), projection->inputs.begin() + 1, projection->inputs.end());
  }
  last.op = ops::kDepthwiseBlock;
  last.inputs = std::move(inputs);
  last.attrs = Attributes().setObject("stages", std::move(stages));
}

void fuseEndingInProjection(Rewriter& rewriter, Node& node) {
  const TensorType* filter = constantFilter(node, "Conv2D");
  if (filter == nullptr || sizeOf(node, *filter).taps != 1) return;
  if (isInnerStage(rewriter, node.inputs[0], "DepthwiseConv2dNative"))
    replaceWithBlock(rewriter, node, *node.inputs[0].node, &node);
}

void fuseEndingInDepthwise(Rewriter& rewriter, Node& node) {
  if (constantFilter(node, "DepthwiseConv2dNative") != nullptr) replaceWithBlock(rewriter, node, node, nullptr);
}

}  // namespace

void fusePadding(Graph& graph) { Rewriter::sweep(graph, &absorbPadding); }

void fuseDepthwiseBlocks(Graph& graph) {
  Rewriter::sweep(graph, &fuseEndingInProjection);
  prune(graph);
  Rewriter::sweep(graph, &fuseEndingInDepthwise);
}

}  // namespace sigrun::passes
