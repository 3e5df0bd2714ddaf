// Activations are recognised from the inside out: Relu6 becomes a clamp, the clamp with its offset and scale a hard
// sigmoid, and that times its input a hard swish.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include "ops/math/activation_attributes.h"
#include "passes/passes.h"
#include "passes/pattern.h"
#include "passes/polynomial.h"

namespace sigrun::passes {
namespace {

using kernels::Activation;
using enum Activation::Kind;

struct Match {
  Activation activation;
  Value input;
};

Activation activationAt(const Node& node) {
  return node.inputs.size() == 1 ? ops::activationOf(node.op, node.attrs) : Activation();
}

/// Whether `value` can become part of its one reader.
bool isAbsorbable(Value value, const Rewriter& rewriter) {
  return value.node != nullptr && value.index == 0 && rewriter.useCount(value) == 1;
}

std::optional<Match> matchBound(const Node& node) {
  if (node.op == "ClipByValue" && node.inputs.size() == 3) {
    const std::optional<float> min = scalarIn(node.inputs[1]);
    const std::optional<float> max = scalarIn(node.inputs[2]);
    if (min && max && *min <= *max) return Match{{kClamp, *min, *max}, node.inputs[0]};
  }
  if ((node.op != "Maximum" && node.op != "Minimum") || node.inputs.size() != 2) return std::nullopt;
  for (const int side : {1, 0}) {
    const std::optional<float> bound = scalarIn(node.inputs[side]);
    if (!bound || std::isnan(*bound)) continue;
    Match match{{kClamp}, node.inputs[1 - side]};
    (node.op == "Maximum" ? match.activation.min : match.activation.max) = *bound;
    return match;
  }
  return std::nullopt;
}

/// max(x, alpha * x)
std::optional<Match> matchLeakyMaximum(const Node& node, const Rewriter& rewriter) {
  if (node.op != "Maximum" || node.inputs.size() != 2) return std::nullopt;
  for (const int side : {0, 1}) {
    const Polynomial scaled = polynomialOf(node.inputs[side], rewriter);
    const float alpha = scaled.coefficients[1];
    if (scaled.variable == node.inputs[1 - side] && scaled.is({0, alpha}) && alpha > 0 && alpha < 1) {
      return Match{{.kind = kLeakyRelu, .alpha = alpha}, scaled.variable};
    }
  }
  return std::nullopt;
}

std::optional<Match> matchSingleNode(Node& node, const Rewriter& rewriter) {
  if (const Activation activation = activationAt(node); activation.kind != kNone)
    return Match{activation, node.inputs[0]};
  if (const std::optional<Match> bound = matchBound(node)) return bound;
  return matchLeakyMaximum(node, rewriter);
}

std::optional<Match> matchClampOfClamp(Node& node, const Rewriter& rewriter) {
  const Activation outer = activationAt(node);
  if (outer.kind != kClamp || !isAbsorbable(node.inputs[0], rewriter)) return std::nullopt;
  const Node& first = *node.inputs[0].node;
  const Activation inner = activationAt(first);
  if (inner.kind != kClamp) return std::nullopt;
  const auto bounded = [&](float value) { return std::min(std::max(value, outer.min), outer.max); };
  return Match{{kClamp, bounded(inner.min), bounded(inner.max)}, first.inputs[0]};
}

/// scale * function(argument) + offset, where the function is a node of one input that nothing else reads.
struct Gate {
  static std::optional<Gate> of(const Polynomial& outer, const Node& root, const Rewriter& rewriter) {
    const Value value = outer.variable;
    if (!outer.isLinear() || (value.node != &root && !isAbsorbable(value, rewriter))) return std::nullopt;
    if (value.node->inputs.size() != 1) return std::nullopt;
    return Gate{outer.coefficients[1], outer.coefficients[0], value.node,
                polynomialOf(value.node->inputs[0], rewriter)};
  }

  bool isScaled(float expectedScale, float expectedOffset) const {
    return isNear(scale, expectedScale) && isNear(offset, expectedOffset);
  }

  /// Whether it is clamp(x / 6 + 1 / 2, 0, 1).
  bool isHardSigmoid() const {
    const Activation inner = activationAt(*function);
    if (inner.kind == kHardSigmoid) return isScaled(1, 0) && argument.is({0, 1});
    return inner.kind == kClamp && scale > 0 && argument.is({(0.5F - offset) / scale, 1 / (6 * scale)}) &&
           isNear(scale * inner.min, -offset) && isNear(scale * inner.max + offset, 1);
  }

  /// The activation that x times this gate is.
  Activation::Kind kindWhenGating() const {
    constexpr float kRootHalf = std::numbers::sqrt2_v<float> / 2;
    constexpr float kRootOf2OverPi = std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>;
    const Activation::Kind inner = activationAt(*function).kind;
    if (isHardSigmoid()) return kHardSwish;
    if (inner == kSigmoid && isScaled(1, 0) && argument.is({0, 1})) return kSwish;
    if (function->op == "Erf" && isScaled(0.5F, 0.5F) && argument.is({0, kRootHalf})) return kGelu;
    if (function->op == "Erfc" && isScaled(0.5F, 0) && argument.is({0, -kRootHalf})) return kGelu;
    const bool isCubic = argument.is({0, kRootOf2OverPi, 0, 0.044715F * kRootOf2OverPi});
    return inner == kTanh && isScaled(0.5F, 0.5F) && isCubic ? kGeluTanh : kNone;
  }

  float scale;
  float offset;
  const Node* function;
  Polynomial argument;
};

std::optional<Match> matchHardSigmoid(Node& node, const Rewriter& rewriter) {
  const std::optional<Gate> gate = Gate::of(polynomialOf(node, rewriter), node, rewriter);
  if (!gate || !gate->isHardSigmoid()) return std::nullopt;
  return Match{{kHardSigmoid}, gate->argument.variable};
}

/// x * gate(x), with constant factors on either of them or on their product.
std::optional<Match> matchGatedInput(Node& node, const Rewriter& rewriter) {
  const Polynomial whole = polynomialOf(node, rewriter);
  if (!whole.isLinear() || whole.coefficients[0] != 0) return std::nullopt;
  const Node& product = *whole.variable.node;
  if (product.op != "Mul" || product.inputs.size() != 2) return std::nullopt;
  if (&product != &node && !isAbsorbable(whole.variable, rewriter)) return std::nullopt;
  for (const int side : {0, 1}) {
    const Polynomial input = polynomialOf(product.inputs[side], rewriter);
    std::optional<Gate> gate = Gate::of(polynomialOf(product.inputs[1 - side], rewriter), node, rewriter);
    if (!gate || gate->argument.variable != input.variable || !input.isLinear() || input.coefficients[0] != 0) continue;
    const float factor = whole.coefficients[1] * input.coefficients[1];
    gate->scale *= factor;
    gate->offset *= factor;
    if (const Activation::Kind kind = gate->kindWhenGating(); kind != kNone) return Match{{kind}, input.variable};
  }
  return std::nullopt;
}

bool isClampTo(const Node& node, float min, float max) {
  const Activation activation = activationAt(node);
  return activation.kind == kClamp && activation.min == min && activation.max == max;
}

bool isPositivePart(const Node& node) { return isClampTo(node, 0, Activation().max); }
bool isNegativePart(const Node& node) { return isClampTo(node, Activation().min, 0); }

/// relu(x) plus a constant times some multiple of min(x, 0).
void recognisePrelu(Rewriter& rewriter, Node& node) {
  const auto isRelu = [](Value value) { return isPositivePart(*value.node); };
  if (node.op != "AddV2" || std::ranges::none_of(node.inputs, isRelu)) return;
  Value x;
  Value weights;
  const auto relu = [](const Pattern& input) { return op("_Activation", {input}).where(isPositivePart); };
  const auto weighted = [&](const Pattern& part) { return op("Mul", {constant(weights), part}); };
  const Pattern reflected = relu(op("Neg", {any(x)}));
  const std::pair<Pattern, float> spellings[] = {
      {weighted(reflected), -1},
      {weighted(op("Neg", {reflected})), 1},
      {weighted(op("_Activation", {any(x)}).where(isNegativePart)), 1},
      {op("Mul", {weighted(op("Sub", {any(x), op("Abs", {any(x)})})), scalar(0.5F)}), 1},
  };
  for (const auto& [negativeTerm, sign] : spellings) {
    if (!op("AddV2", {relu(any(x)), negativeTerm}).matches(node.output(), rewriter)) continue;
    if (constantOf(weights)->type().dtype() != DataType::kFloat) return;
    Tensor slope = constantOf(weights)->tensor().clone();
    for (float& value : slope.mutableValues<float>()) value *= sign;
    node.op = "Prelu";
    node.inputs = {x, rewriter.addConstant(std::move(slope))};
    return;
  }
}

}  // namespace

void recogniseActivations(Graph& graph) {
  Rewriter::sweep(graph, [](Rewriter& rewriter, Node& node) {
    if (node.attrs.type("T", DataType::kInvalid) != DataType::kFloat) return;
    for (const auto matcher : {matchSingleNode, matchClampOfClamp, matchHardSigmoid, matchGatedInput}) {
      const std::optional<Match> match = matcher(node, rewriter);
      if (!match) continue;
      // In place, so that the input does not seem to gain a reader.
      node.op = "_Activation";
      node.inputs = {match->input};
      ops::setActivation(node.attrs, match->activation);
    }
    recognisePrelu(rewriter, node);
  });
}

}  // namespace sigrun::passes
