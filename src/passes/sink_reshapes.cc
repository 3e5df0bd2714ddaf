// Keras wraps the product of a Dense layer in reshapes, and a one-dimensional convolution in a squeeze, and adds the
// bias and the activation outside them. Inside, they can be fused.
#include <algorithm>
#include <optional>

#include "passes/passes.h"
#include "passes/rewriter.h"

namespace sigrun::passes {
namespace {

/// The last element of an integer vector, where that is a constant.
std::optional<int64_t> lastSizeIn(Value shape) {
  const Node& node = *shape.node;
  if (node.op == "ConcatV2" && node.inputs.size() >= 2) shape = node.inputs.end()[-2];
  if (node.op == "Pack" && !node.inputs.empty()) shape = node.inputs.back();
  const ConstantPtr sizes = constantOf(shape);
  if (!sizes || !isInteger(sizes->type().dtype()) || sizes->type().size() == 0) return std::nullopt;
  return sizes->tensor().toIntegers().back();
}

/// The least rank that `view` can have if it leaves the last axis of `producer`'s output as it is, else nothing.
std::optional<int> rankKeepingColumns(const Node& view, const Node& producer) {
  if (view.op == "Squeeze" && producer.op != "MatMul" && producer.op != "BatchMatMulV2") {
    const std::vector<int64_t>& axes = view.attrs.integers("squeeze_dims");
    const bool keepsLast =
        !axes.empty() && std::ranges::none_of(axes, [](int64_t axis) { return axis == -1 || axis == 3; });
    return keepsLast ? std::optional(4 - static_cast<int>(axes.size())) : std::nullopt;
  }
  const ConstantPtr weights = constantOf(producer.input(1));
  if (view.op != "Reshape" || producer.op != "MatMul" || !weights || weights->type().rank() != 2) return std::nullopt;
  const int64_t columns = weights->type().dim(producer.attrs.flag("transpose_b") ? 0 : 1);
  return lastSizeIn(view.input(1)) == columns ? std::optional(1) : std::nullopt;
}

class ReshapeSinker {
 public:
  void operator()(Rewriter& rewriter, Node& node) const {
    const bool isBinary = node.inputs.size() == 2 && (node.op == "AddV2" || node.op == "Mul" || node.op == "Sub");
    if (!isBinary && node.op != "_Activation") return;
    const Value viewed = node.input(0);
    const Node& view = *viewed.node;
    if ((view.op != "Reshape" && view.op != "Squeeze") || viewed.index != 0 || rewriter.useCount(viewed) != 1) return;
    const Node* producer = producerBehind(view);
    if (producer == nullptr) return;

    std::vector<Value> inputs = node.inputs;
    inputs[0] = view.inputs[0];
    if (isBinary) {
      const ConstantPtr operand = constantOf(node.inputs[1]);
      const std::optional<int> rank = rankKeepingColumns(view, *producer);
      if (!operand || !rank || operand->type().rank() > *rank) return;
      if (operand->type().rank() > 0 && operand->type().size() != operand->type().dim(-1)) return;
      // A longer operand would broadcast a single column, and no longer fit the reshape.
      if (view.op == "Reshape" && operand->type().size() != 1 && operand->type().size() != lastSizeIn(view.inputs[1]))
        return;
    }
    std::vector<Value> viewInputs = view.inputs;
    viewInputs[0] = rewriter.add(node.op, std::move(inputs), node.attrs);
    const Value sunk = rewriter.add(view.op, std::move(viewInputs), view.attrs);
    producers_[sunk.node] = producer;
    rewriter.replace(node.output(), sunk);
  }

 private:
  const Node* producerBehind(const Node& view) const {
    if (const auto known = producers_.find(&view); known != producers_.end()) return known->second;
    const Node& node = *view.input(0).node;
    const bool isLinear =
        node.op == "MatMul" || node.op == "BatchMatMulV2" || node.op == "Conv2D" || node.op == "DepthwiseConv2dNative";
    return isLinear ? &node : nullptr;
  }

  /// For the views that have been moved already.
  mutable std::unordered_map<const Node*, const Node*> producers_;
};

}  // namespace

void sinkReshapes(Graph& graph) { Rewriter::sweep(graph, ReshapeSinker()); }

}  // namespace sigrun::passes
