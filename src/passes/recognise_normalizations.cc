// Layer and RMS normalisation as tf.nn, Keras 2, Keras 3 and hand-written layers spell them, and old Keras's softmax.
#include <algorithm>

#include "ops/math/layer_norm_attributes.h"
#include "passes/passes.h"
#include "passes/pattern.h"
#include "passes/polynomial.h"

namespace sigrun::passes {
namespace {

using ops::LayerNormAttributes;

bool keepsDims(const Node& node) { return node.attrs.flag("keep_dims"); }

/// Empty unless it is a small integer constant.
std::vector<int64_t> axesIn(Value value) {
  const ConstantPtr held = constantOf(value);
  if (!held || !isInteger(held->type().dtype()) || held->type().size() > limits::kRank) return {};
  return held->tensor().toIntegers();
}

/// Whether it is a float constant with one number for each index of the last axis.
bool isRowConstant(Value value) {
  const ConstantPtr held = constantOf(value);
  if (!held || held->type().dtype() != DataType::kFloat) return false;
  return held->type().size() > 1 && held->type().dim(-1) == held->type().size();
}

bool isFilledWith(Value value, float number) {
  if (value.node->op == "Fill" && value.node->inputs.size() == 2) value = value.node->inputs[1];
  const ConstantPtr held = constantOf(value);
  if (!held || held->type().dtype() != DataType::kFloat) return false;
  const Tensor elements = held->tensor();
  return std::ranges::all_of(elements.values<float>(), [&](float element) { return element == number; });
}

void becomeLayerNorm(Node& node, const LayerNormAttributes& norm, std::vector<Value> inputs) {
  node.op = LayerNormAttributes::kOp;
  node.attrs = norm.toAttributes();
  node.inputs = std::move(inputs);
}

/// The patterns point at the captures, so they are built once, beside them.
class Spellings {
 public:
  Spellings() {
    for (const bool hasScale : {true, false}) {
      const Pattern factor = hasScale ? times(inverseRoot(variance()), constant(scale_)) : inverseRoot(variance());
      const Pattern rmsFactor =
          hasScale ? times(inverseRoot(meanSquare()), constant(scale_)) : inverseRoot(meanSquare());
      const Pattern deviations = hasScale ? times(deviation(), constant(scale_)) : deviation();
      const Pattern elements = hasScale ? times(any(x_), constant(scale_)) : any(x_);

      // tf.nn.batch_normalization multiplies x and the mean by the factor separately.
      const Pattern scaledInput = times(any(x_), Pattern(factor).as(factor_));
      const Pattern scaledMean = times(mean(), any(factor_));
      const Pattern minusScaledMean = times(op("Neg", {mean()}), any(factor_));
      const Pattern shift =
          either({op("Sub", {constant(offset_), scaledMean}), op("AddV2", {minusScaledMean, constant(offset_)})});
      spellings_.push_back({op("AddV2", {scaledInput, shift}), true, hasScale, true});
      spellings_.push_back({either({op("AddV2", {scaledInput, minusScaledMean}), op("Sub", {scaledInput, scaledMean}),
                                    times(deviation(), factor), dividedByRoot(deviations, variance())}),
                            true, hasScale, false});
      spellings_.push_back(
          {either({times(any(x_), rmsFactor), dividedByRoot(elements, meanSquare())}), false, hasScale, false});
    }
    // The RMS normalisation of the deviations would match too, and leave a subtraction behind.
    std::ranges::partition(spellings_, &Spelling::isCentred);
  }
  Spellings(const Spellings&) = delete;
  Spellings& operator=(const Spellings&) = delete;

  void recognise(const Rewriter& rewriter, Node& node) {
    for (const Spelling& spelling : spellings_) {
      if (!spelling.pattern.matches(node.output(), rewriter)) continue;
      LayerNormAttributes norm;
      norm.axes = axesIn(axes_);
      // Several axes counted from the front are those of instance or group normalisation, which do not lie in rows.
      const bool mayBeRows =
          norm.axes.size() == 1 || (!norm.axes.empty() && *std::ranges::max_element(norm.axes) == -1);
      const std::optional<float> epsilon = scalarIn(epsilon_);
      if (!mayBeRows || !epsilon) return;
      if ((spelling.hasScale && !isRowConstant(scale_)) || (spelling.hasOffset && !isRowConstant(offset_))) return;
      norm.epsilon = *epsilon;
      norm.isCentred = spelling.isCentred;
      norm.hasScale = spelling.hasScale;
      norm.hasOffset = spelling.hasOffset;
      std::vector<Value> inputs = {x_};
      if (norm.hasScale) inputs.push_back(scale_);
      if (norm.hasOffset) inputs.push_back(offset_);
      return becomeLayerNorm(node, norm, std::move(inputs));
    }
  }

 private:
  struct Spelling {
    Pattern pattern;
    bool isCentred;
    bool hasScale;
    bool hasOffset;
  };

  static Pattern times(const Pattern& a, const Pattern& b) { return op("Mul", {a, b}); }
  static Pattern square(const Pattern& value) {
    return either({op("Square", {value}), times(value, value), op("Pow", {value, scalar(2)})});
  }

  Pattern meanOf(const Pattern& value) { return op("Mean", {value, constant(axes_)}).where(keepsDims); }
  Pattern mean() { return meanOf(any(x_)); }
  Pattern deviation() { return op("Sub", {any(x_), mean()}); }
  Pattern meanSquare() { return meanOf(square(any(x_))); }

  Pattern variance() {
    const Pattern ofDeviations = meanOf(either({op("SquaredDifference", {any(x_), mean()}), square(deviation())}));
    const Pattern ofMoments =
        either({op("Sub", {meanSquare(), op("Square", {mean()})}),
                op("Sub", {meanOf(op("Square", {deviation()})), op("Square", {meanOf(deviation())})})});
    return either({ofDeviations, ofMoments, op("Maximum", {ofMoments, scalar(0)})});
  }

  Pattern padded(const Pattern& variance) { return op("AddV2", {variance, constant(epsilon_)}); }
  Pattern root(const Pattern& variance) { return op("Sqrt", {padded(variance)}); }

  Pattern inverseRoot(const Pattern& variance) {
    return either({op("Rsqrt", {padded(variance)}), op("RealDiv", {scalar(1), root(variance)})});
  }

  Pattern dividedByRoot(const Pattern& value, const Pattern& variance) {
    return either({op("RealDiv|Div", {value, root(variance)}), times(value, inverseRoot(variance))});
  }

  Value x_;
  Value axes_;
  Value epsilon_;
  Value factor_;
  Value scale_;
  Value offset_;
  std::vector<Spelling> spellings_;
};

/// Keras 2 reshapes to [1, rows, length, 1], and normalises that as a training batch whose channels are the rows.
void recogniseBatchNormOfRows(const Rewriter& rewriter, Node& node) {
  if (node.inputs.size() != 5 || rewriter.usedOutputCount(node) != 1 || !node.attrs.flag("is_training", true)) return;
  if (node.attrs.text("data_format", "NHWC") != "NCHW") return;
  if (!isFilledWith(node.inputs[1], 1) || !isFilledWith(node.inputs[2], 0)) return;
  LayerNormAttributes norm;
  norm.axes = {0, 2, 3};
  norm.epsilon = node.attrs.number("epsilon", 1e-4F);
  becomeLayerNorm(node, norm, {node.inputs[0]});
}

/// Takes a scale or an offset into the normalisation before it.
void absorbRowConstant(const Rewriter& rewriter, Node& node) {
  if (node.inputs.size() != 2) return;
  for (const int side : {0, 1}) {
    const Value normalized = node.inputs[side];
    const Value operand = node.inputs[1 - side];
    if (normalized.node->op != LayerNormAttributes::kOp || rewriter.useCount(normalized) != 1) continue;
    LayerNormAttributes norm(normalized.node->attrs);
    bool& isPresent = node.op == "Mul" ? norm.hasScale : norm.hasOffset;
    if (isPresent || norm.hasOffset || !isRowConstant(operand)) return;
    isPresent = true;
    std::vector<Value> inputs = normalized.node->inputs;
    inputs.push_back(operand);
    return becomeLayerNorm(node, norm, std::move(inputs));
  }
}

void recogniseSoftmax(const Rewriter& rewriter, Node& node) {
  Value x;
  Value axes;
  Value powers;
  const Pattern largest = op("Max", {any(x), constant(axes)}).where(keepsDims);
  const Pattern softmax = op("RealDiv|Div", {op("Exp", {op("Sub", {any(x), largest})}).as(powers),
                                             op("Sum", {any(powers), any(axes)}).where(keepsDims)});
  if (!softmax.matches(node.output(), rewriter) || axesIn(axes) != std::vector<int64_t>{-1}) return;
  node.op = "Softmax";
  node.inputs = {x};
}

}  // namespace

void recogniseNormalizations(Graph& graph) {
  std::optional<Spellings> spellings;
  Rewriter::sweep(graph, [&](Rewriter& rewriter, Node& node) {
    if (node.attrs.type("T", DataType::kInvalid) != DataType::kFloat) return;
    // The patterns are large, so they are built only once there is a mean that they could match.
    if (node.op == "Mean" && keepsDims(node) && !spellings) spellings.emplace();
    if (spellings) spellings->recognise(rewriter, node);
    if (node.op.starts_with("FusedBatchNorm")) recogniseBatchNormOfRows(rewriter, node);
    if (node.op == "Mul" || node.op == "AddV2") absorbRowConstant(rewriter, node);
    if (node.op == "RealDiv" || node.op == "Div") recogniseSoftmax(rewriter, node);
  });
}

}  // namespace sigrun::passes
