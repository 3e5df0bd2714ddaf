// Moves the element-wise ops that follow a convolution or a matrix product into it: see ops/linear/fused_tail.h.
#include <algorithm>
#include <cmath>
#include <optional>

#include "ops/evaluate.h"
#include "ops/linear/fused_tail.h"
#include "ops/math/activation_attributes.h"
#include "passes/passes.h"
#include "passes/rewriter.h"

namespace sigrun::passes {
namespace {

namespace tail = ops::tail;

bool isFloat(const Node& node) { return node.attrs.type("T", DataType::kInvalid) == DataType::kFloat; }

bool isChannelsLast(const Node& node) { return node.attrs.text("data_format", "NHWC") == "NHWC"; }

bool isConvolution(const Node& node) {
  return node.op == "Conv2D" || node.op == "DepthwiseConv2dNative" || node.op == "Conv2DBackpropInput";
}

bool isProduct(const Node& node) { return node.op == "MatMul" || node.op == "BatchMatMulV2" || node.op == "Einsum"; }

/// The node that gives `value` to just one reader and can still take more of a tail, or nullptr.
const Node* openProducer(const Rewriter& rewriter, Value value) {
  const Node& node = *value.node;
  const bool isLinear = (isProduct(node) || (isConvolution(node) && isChannelsLast(node))) && node.inputs.size() >= 2;
  const bool hasEnded =
      node.attrs.has(tail::kSlopes) || ops::activationIn(node.attrs).kind != kernels::Activation::Kind::kNone;
  return isLinear && !hasEnded && value.index == 0 && isFloat(node) && rewriter.useCount(value) == 1 ? &node : nullptr;
}

/// The elements of `value` if it is a constant that looks like one value per column of `producer`.
std::optional<Tensor> perColumnConstant(const Node& producer, Value value) {
  const ConstantPtr constant = constantOf(value);
  if (!constant || constant->type().dtype() != DataType::kFloat || constant->type().size() == 0) return std::nullopt;
  const TensorType& type = constant->type();
  const bool isAlongLastAxis = type.rank() == 0 || type.size() == type.dim(-1);
  // An Einsum's columns can span two axes, as heads and their width do in attention.
  const bool fits =
      isAlongLastAxis ? type.rank() <= 4 : producer.op == "Einsum" && type.size() == type.dim(-1) * type.dim(-2);
  return fits ? std::optional(constant->tensor()) : std::nullopt;
}

class TailFuser {
 public:
  void operator()(Rewriter& rewriter, Node& node) const {
    if (node.op == "_Activation") return fuseActivation(rewriter, node);
    if (node.inputs.size() != 2) return;
    const bool commutes = node.op == "AddV2" || node.op == "Mul";
    if (!commutes && node.op != "Sub" && node.op != "RealDiv" && node.op != "Prelu") return;
    if (!fuseOperand(rewriter, node, node.inputs[0], node.inputs[1]) && commutes)
      fuseOperand(rewriter, node, node.inputs[1], node.inputs[0]);
  }

 private:
  /// Puts a copy of `producer` in the place of `node`, where the residual is known too.
  static Node& takeOver(Rewriter& rewriter, Node& node, const Node& producer, std::vector<Value> inputs,
                        Attributes attrs) {
    const Value fused = rewriter.add(producer.op, std::move(inputs), std::move(attrs));
    fused.node->name = producer.name;
    rewriter.replace(node.output(), fused);
    return *fused.node;
  }

  static void fuseActivation(Rewriter& rewriter, Node& node) {
    const Node* producer = openProducer(rewriter, node.input(0));
    if (producer == nullptr) return;
    ops::setActivation(takeOver(rewriter, node, *producer, producer->inputs, producer->attrs).attrs,
                       ops::activationIn(node.attrs));
  }

  bool fuseOperand(Rewriter& rewriter, Node& node, Value sums, Value operand) const {
    const Node* producer = openProducer(rewriter, sums);
    if (producer == nullptr) return false;
    std::vector<Value> inputs = producer->inputs;
    Attributes attrs = producer->attrs;
    if (const std::optional<Tensor> constant = perColumnConstant(*producer, operand)) {
      if (!addConstant(attrs, node.op, *constant)) return false;
    } else {
      // What is added to a product of two activations is mostly a mask that broadcasts.
      const bool hasWeights = constantOf(inputs[1]) != nullptr && producer->op != "DepthwiseConv2dNative";
      if (node.op != "AddV2" || !hasWeights || attrs.flag(tail::kHasResidual)) return false;
      attrs.setFlag(tail::kHasResidual, true);
      inputs.push_back(operand);
    }
    takeOver(rewriter, node, *producer, std::move(inputs), std::move(attrs));
    return true;
  }

  bool addConstant(Attributes& attrs, const std::string& op, const Tensor& operand) const {
    const auto update = [&](std::string_view name, float initial) {
      const Tensor before = attrs.has(name) ? attrs.constant(name)->tensor() : Tensor::scalar(initial);
      attrs.setConstant(name, makeConstant(evaluate(op, {before, operand}, {}, state_)));
    };
    if (op == "Prelu") {
      attrs.setConstant(tail::kSlopes, makeConstant(operand));
    } else if (op == "AddV2" || op == "Sub") {
      update(tail::kBias, 0);
    } else {
      // Distributing an infinite factor over the sum and the bias could make a NaN of their difference.
      const auto isOrdinary = [&](float value) { return std::isfinite(op == "Mul" ? value : 1 / value); };
      if (attrs.flag(tail::kHasResidual) || !std::ranges::all_of(operand.values<float>(), isOrdinary)) return false;
      update(tail::kScale, 1);
      if (attrs.has(tail::kBias)) update(tail::kBias, 0);
    }
    return true;
  }

  mutable ModelState state_;
};

void expandBatchNorm(Rewriter& rewriter, Node& node) {
  if (!node.op.starts_with("FusedBatchNorm") || node.inputs.size() != 5 || node.attrs.flag("is_training", true) ||
      !isChannelsLast(node) || !isFloat(node) || rewriter.usedOutputCount(node) != 1) {
    return;
  }
  std::vector<Tensor> operands;
  for (int index = 1; index < 5; ++index) {
    const ConstantPtr constant = constantOf(node.inputs[index]);
    if (!constant || constant->type().dtype() != DataType::kFloat || constant->type().rank() != 1) return;
    operands.push_back(constant->tensor());
    if (operands.back().size() != operands[0].size()) return;
  }
  Tensor scale(operands[0].type());
  Tensor bias(operands[0].type());
  const float epsilon = node.attrs.number("epsilon", 1e-4F);
  for (int64_t channel = 0; channel < scale.size(); ++channel) {
    const auto operand = [&](int index) { return operands[index].data<float>()[channel]; };
    const float factor = operand(0) / std::sqrt(operand(3) + epsilon);
    scale.mutableData<float>()[channel] = factor;
    bias.mutableData<float>()[channel] = operand(1) - operand(2) * factor;
  }
  Attributes attrs;
  attrs.setType("T", DataType::kFloat);
  const Value scaled = rewriter.add("Mul", {node.inputs[0], rewriter.addConstant(scale)}, attrs);
  rewriter.replace(node.output(), rewriter.add("AddV2", {scaled, rewriter.addConstant(bias)}, attrs));
}

}  // namespace

void expandBatchNorms(Graph& graph) { Rewriter::sweep(graph, &expandBatchNorm); }

void fuseTails(Graph& graph) { Rewriter::sweep(graph, TailFuser()); }

}  // namespace sigrun::passes
