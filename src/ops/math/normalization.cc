// Ops that normalise rows: softmax, the cross entropies built on it, and layer normalisation.
#include "kernels/normalization.h"

#include <algorithm>
#include <cmath>

#include "kernels/conversion.h"
#include "kernels/parallel.h"
#include "ops/evaluate.h"
#include "ops/math/axes.h"
#include "ops/math/layer_norm_attributes.h"
#include "ops/math/tables.h"

namespace sigrun::ops {
namespace {

using enum DataType;

/// Calls `task(offset, rows)` on threads, for runs of whole rows that start at element `offset`.
void forEachRowRange(int64_t size, int length, int64_t elementCost, FunctionRef<void(int, int)> task) {
  kernels::parallelFor(size / length, size * elementCost, [&](int64_t begin, int64_t end, int /*lane*/) {
    task(static_cast<int>(begin * length), static_cast<int>(end - begin));
  });
}

void softmaxOfDoubles(bool isLog, const double* input, double* output, int rows, int length) {
  for (int row = 0; row < rows; ++row, input += length, output += length) {
    const double largest = *std::max_element(input, input + length);
    double sum = 0;
    for (int i = 0; i < length; ++i) sum += std::exp(input[i] - largest);
    const double logSum = std::log(sum);
    for (int i = 0; i < length; ++i)
      output[i] = isLog ? input[i] - largest - logSum : std::exp(input[i] - largest) / sum;
  }
}

/// Over the last axis of a float or double tensor that is not empty.
void softmaxInto(bool isLog, const Tensor& input, Tensor& output) {
  const int length = static_cast<int>(input.dim(-1));
  forEachRowRange(input.size(), length, kernels::kSoftmaxCost, [&](int offset, int rows) {
    if (input.dtype() == kDouble) {
      return softmaxOfDoubles(isLog, input.data<double>() + offset, output.mutableData<double>() + offset, rows,
                              length);
    }
    const auto kernel = isLog ? kernels::logSoftmaxRows : kernels::softmaxRows;
    kernel(input.data<float>() + offset, output.mutableData<float>() + offset, rows, length);
  });
}

Computation softmax(PrepareContext& op) {
  const TensorType& logits = op.input(0);
  require(logits.rank() > 0, "the logits must have at least 1 dimension");
  if (!isFloating(logits.dtype())) failUnsupportedType(logits.dtype());
  op.declareOutput(0, logits.dtype(), logits.shape());
  return [isLog = op.node().op == "LogSoftmax"](RunContext& op) { softmaxInto(isLog, op.input(0), op.output(0)); };
}

/// Output 0 is the loss of each row, and output 1 its gradient.
void declareLossAndGradient(PrepareContext& op, const Shape& shape) {
  const DataType dtype = op.input(0).dtype();
  if (!isFloating(dtype)) failUnsupportedType(dtype);
  require(shape.rank() == 2, "the logits must be a matrix, but have shape ", shape);
  op.declareOutput(0, dtype, {shape[0]});
  op.declareOutput(1, dtype, shape);
}

/// `weightAt(row, column)` is the label's probability of that class.
void crossEntropy(RunContext& op, const Tensor& logits, bool skipsZeroWeights, FunctionRef<double(int, int)> weightAt) {
  Tensor& gradient = op.output(1);
  if (logits.size() != 0) softmaxInto(true, logits, gradient);
  const int classes = static_cast<int>(logits.dim(1));
  dispatch(kFloatTypes, logits.dtype(), [&]<typename T>() {
    T* element = gradient.mutableData<T>();
    for (int row = 0; row < logits.dim(0); ++row) {
      double loss = 0;
      for (int column = 0; column < classes; ++column, ++element) {
        const double weight = weightAt(row, column);
        if (weight != 0 || !skipsZeroWeights) loss -= weight * *element;
        *element = static_cast<T>(std::exp(static_cast<double>(*element)) - weight);
      }
      op.output(0).mutableData<T>()[row] = static_cast<T>(loss);
    }
  });
}

Computation softmaxCrossEntropy(PrepareContext& op) {
  require(op.input(0).dtype() == op.input(1).dtype(), "the logits and the labels have different dtypes");
  declareLossAndGradient(op, broadcastShapes(op.input(0).shape(), op.input(1).shape()));
  return [](RunContext& op) {
    const Tensor zeros = Tensor::zeros(op.output(1).dtype(), op.output(1).shape());
    const Tensor logits = evaluate("AddV2", {op.input(0), zeros}, {}, op.state());
    const Tensor labels = kernels::converted(evaluate("AddV2", {op.input(1), zeros}, {}, op.state()), kDouble);
    const int64_t classes = labels.dim(1);
    crossEntropy(op, logits, false, [&](int row, int column) { return labels.data<double>()[row * classes + column]; });
  };
}

Computation sparseSoftmaxCrossEntropy(PrepareContext& op) {
  const TensorType& logits = op.input(0);
  declareLossAndGradient(op, logits.shape());
  require(op.input(1).shape() == Shape{logits.dim(0)}, "there must be one label for each row of ", logits, ", not ",
          op.input(1));
  require(logits.dim(1) > 0, "there must be at least one class");
  return [classes = logits.dim(1)](RunContext& op) {
    const std::vector<int64_t> labels = op.input(1).toIntegers();
    for (const int64_t label : labels) {
      require(label >= 0 && label < classes, "label ", label, " is outside the range [0, ", classes, ")");
    }
    crossEntropy(op, op.input(0), true, [&](int row, int column) { return labels[row] == column ? 1.0 : 0.0; });
  };
}

/// The elements in each group that `axes` span, if those are neighbours in memory; else 0.
int64_t rowLengthOf(const Shape& shape, const std::vector<int64_t>& axes) {
  const Axes isSpanned = resolveAxes(shape, axes);
  int64_t length = 1;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (!isSpanned[axis] && length > 1 && shape[axis] > 1) return 0;
    if (isSpanned[axis]) length *= shape[axis];
  }
  return length;
}

/// For the shapes that the kernel does not take.
void layerNormBySteps(RunContext& op, const LayerNormAttributes& norm) {
  const auto apply = [&](std::string_view name, std::vector<Tensor> inputs) {
    return evaluate(name, std::move(inputs), Attributes().setFlag("keep_dims", true), op.state());
  };
  const Tensor axes = Tensor::vector(norm.axes);
  Tensor x = op.input(0);
  if (norm.isCentred) x = apply("Sub", {x, apply("Mean", {x, axes})});
  const Tensor variance = apply("Mean", {apply("Square", {x}), axes});
  const Tensor factor = apply("Rsqrt", {apply("AddV2", {variance, Tensor::scalar(norm.epsilon)})});
  x = apply("Mul", {x, factor});
  if (norm.hasScale) x = apply("Mul", {x, op.input(1)});
  if (norm.hasOffset) x = apply("AddV2", {x, op.input(op.inputCount() - 1)});
  copyElements(x, 0, op.output(0), 0, op.output(0).size());
}

Computation layerNorm(PrepareContext& op) {
  const LayerNormAttributes norm(op.attrs());
  requireValidModel(op.inputCount() == 1 + norm.hasScale + norm.hasOffset, "the node has a wrong number of inputs");
  Shape shape = op.input(0).shape();
  const int length = static_cast<int>(rowLengthOf(shape, norm.axes));
  bool suitsKernel = length > 0;
  for (int index = 0; index < op.inputCount(); ++index) {
    const TensorType& input = op.input(index);
    if (input.dtype() != kFloat) failUnsupportedType(input.dtype());
    shape = broadcastShapes(shape, input.shape());
    if (index > 0) suitsKernel &= input.size() == length && input.rank() > 0 && input.dim(-1) == length;
  }
  op.declareOutput(0, kFloat, shape);
  if (!suitsKernel || shape.elementCount() != op.input(0).size()) {
    return [=](RunContext& op) { layerNormBySteps(op, norm); };
  }
  return [=](RunContext& op) {
    const kernels::LayerNorm parameters{norm.isCentred, norm.epsilon,
                                        norm.hasScale ? op.input(1).data<float>() : nullptr,
                                        norm.hasOffset ? op.input(op.inputCount() - 1).data<float>() : nullptr};
    const float* input = op.input(0).data<float>();
    float* output = op.output(0).mutableData<float>();
    forEachRowRange(op.input(0).size(), length, kernels::kLayerNormCost, [&](int offset, int rows) {
      kernels::layerNormRows(parameters, input + offset, output + offset, rows, length);
    });
  };
}

}  // namespace

OpTable normalizationOps() {
  static constexpr OpDefinition kTable[] = {
      {LayerNormAttributes::kOp, layerNorm},
      {"Softmax", softmax},
      {"LogSoftmax", softmax},
      {"SoftmaxCrossEntropyWithLogits", softmaxCrossEntropy},
      {"SparseSoftmaxCrossEntropyWithLogits", sparseSoftmaxCrossEntropy},
  };
  return kTable;
}

}  // namespace sigrun::ops
