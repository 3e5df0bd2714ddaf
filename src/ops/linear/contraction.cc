// Most contractions are a strided matrix product as they stand. An operand or an output whose axes do not line up for
// the kernel goes through a dense copy.
#include "ops/linear/contraction.h"

#include <algorithm>
#include <array>
#include <optional>

#include "kernels/matmul.h"
#include "kernels/strided_copy.h"
#include "ops/evaluate.h"
#include "ops/linear/convolution_shape.h"
#include "ops/linear/fused_tail.h"

namespace sigrun::ops {
namespace {

enum Place { kLeft, kRight, kOutput };

struct Axis {
  Label label;
  int64_t size = 1;
  /// By Place. 0 where the axis is absent or broadcast.
  std::array<int64_t, 3> strides{};
};

using Axes = std::vector<Axis>;

Axis* findAxis(Axes& axes, Label label) {
  const auto found = std::ranges::find(axes, label, &Axis::label);
  return found != axes.end() ? &*found : nullptr;
}

/// A label that repeats in one tensor walks its diagonal.
void addStrides(Axes& axes, const std::vector<Label>& labels, const Shape& shape, Place place) {
  for (int index = 0; index < shape.rank(); ++index) {
    if (shape[index] > 1) findAxis(axes, labels[index])->strides[place] += shape.product(index + 1, shape.rank());
  }
}

/// Those of the output come first, in its order.
Axes collectAxes(const ContractionLabels& labels, const Shape& left, const Shape& right, Shape& output) {
  Axes axes;
  for (const auto& [names, shape] : {std::pair(&labels.left, &left), std::pair(&labels.right, &right)}) {
    for (int index = 0; index < shape->rank(); ++index) {
      const Label label = (*names)[index];
      const int64_t size = (*shape)[index];
      Axis* axis = findAxis(axes, label);
      if (axis == nullptr) axis = &axes.emplace_back(label, size);
      require(axis->size == size || (label >= labels.firstBroadcasting && (axis->size == 1 || size == 1)),
              "cannot multiply shapes ", left, " and ", right, ": sizes ", axis->size, " and ", size, " must be equal");
      if (size != 1) axis->size = size;
    }
  }
  auto next = axes.begin();
  for (const Label label : labels.output) {
    const auto axis = std::ranges::find(axes, label, &Axis::label);
    require(axis != axes.end(), "the output has an axis that no input has");
    output.append(axis->size);
    if (axis >= next) std::rotate(next++, axis, axis + 1);
  }
  addStrides(axes, labels.left, left, kLeft);
  addStrides(axes, labels.right, right, kRight);
  addStrides(axes, labels.output, output, kOutput);
  return axes;
}

int64_t sizeOf(const Axes& axes) {
  Shape shape;
  for (const Axis& axis : axes) shape.append(axis.size);
  return shape.elementCount();
}

/// The stride with which `axes` act as one axis in `place`, if they do.
std::optional<int> mergedStride(const Axes& axes, Place place) {
  for (size_t index = 1; index < axes.size(); ++index) {
    if (axes[index - 1].strides[place] != axes[index].strides[place] * axes[index].size) return std::nullopt;
  }
  return axes.empty() ? 1 : axes.back().strides[place];
}

/// A dense temporary in place of an operand or of the output.
struct Detour {
  TensorType temporary;
  kernels::StridedCopy copy;

  Tensor gather(const Tensor& from) const {
    Tensor dense(temporary);
    copy.run(from, dense);
    return dense;
  }
};

/// Makes `groups`, in order, the axes of a dense temporary that stands in for the tensor in `place`.
Detour makeDense(DataType dtype, std::initializer_list<Axes*> groups, Place place) {
  kernels::CopyPattern pattern;
  int64_t size = 1;
  for (auto group = std::rbegin(groups); group != std::rend(groups); ++group) {
    for (auto axis = (*group)->rbegin(); axis != (*group)->rend(); ++axis) {
      pattern.axes.insert(pattern.axes.begin(), {axis->size, axis->strides[place], size});
      axis->strides[place] = size;
      size = Shape{size, axis->size}.elementCount();
    }
  }
  if (place == kOutput) pattern.invert();
  return {TensorType(dtype, {size}), kernels::StridedCopy(dtype, std::move(pattern))};
}

std::vector<kernels::ProductAxis> productAxes(const Axes& axes) {
  std::vector<kernels::ProductAxis> merged;
  for (const Axis& axis : axes) {
    kernels::ProductAxis next{static_cast<int>(axis.size), static_cast<int>(axis.strides[kLeft]),
                              static_cast<int>(axis.strides[kRight]), static_cast<int>(axis.strides[kOutput])};
    if (!merged.empty() && merged.back().leftStride == next.leftStride * axis.size &&
        merged.back().rightStride == next.rightStride * axis.size &&
        merged.back().outputStride == next.outputStride * axis.size) {
      next.size *= merged.back().size;
      merged.pop_back();
    }
    merged.push_back(next);
  }
  return merged;
}

/// A contraction without empty axes, as the kernel runs it.
struct Lowering {
  kernels::MatrixProduct product;
  std::array<std::optional<Detour>, 3> detours;
  /// Whether the right matrices are all of the right operand, each element once.
  bool canPackRight = false;

  Lowering(const Axes& axes, DataType dtype, int64_t rightSize, int64_t outputSize) {
    Axes batches, rows, columns, summed;
    for (const Axis& axis : axes) {
      if (axis.size == 1) continue;
      const auto [left, right, output] = axis.strides;
      (output == 0 ? summed : right == 0 ? rows : left == 0 ? columns : batches).push_back(axis);
    }
    if (mergedStride(summed, kLeft) != 1) detours[kLeft] = makeDense(dtype, {&batches, &rows, &summed}, kLeft);
    if (!mergedStride(summed, kRight) || !mergedStride(columns, kRight)) {
      detours[kRight] = makeDense(dtype, {&batches, &summed, &columns}, kRight);
    }
    if (mergedStride(columns, kOutput) != 1 || sizeOf(batches) * sizeOf(rows) * sizeOf(columns) != outputSize) {
      detours[kOutput] = makeDense(dtype, {&batches, &rows, &columns}, kOutput);
    }
    product.batchAxes = productAxes(batches);
    product.rowAxes = productAxes(rows);
    product.right = {.segmentLength = static_cast<int>(sizeOf(summed)),
                     .rowStride = *mergedStride(summed, kRight),
                     .columns = static_cast<int>(sizeOf(columns)),
                     .columnStride = *mergedStride(columns, kRight)};
    canPackRight = !detours[kRight] && mergedStride(batches, kRight) && product.right.rowStride != 0 &&
                   sizeOf(batches) * sizeOf(summed) * sizeOf(columns) == rightSize;
    product.right.matrices = product.batches();
    product.right.matrixStride = mergedStride(batches, kRight).value_or(0);
  }

  void run(const Tensor& left, const Tensor& right, const float* residual, Tensor& output) const {
    if (!detours[kLeft] && !detours[kRight] && !detours[kOutput]) return multiply(left, right, residual, output);
    Tensor dense = detours[kOutput] ? Tensor(detours[kOutput]->temporary) : output;
    multiply(detours[kLeft] ? detours[kLeft]->gather(left) : left,
             detours[kRight] ? detours[kRight]->gather(right) : right, residual, dense);
    if (!detours[kOutput]) return;
    if (dense.size() != output.size()) std::fill_n(output.mutableBytes(), output.byteSize(), std::byte());
    detours[kOutput]->copy.run(dense, output);
  }

  void multiply(const Tensor& left, const Tensor& right, const float* residual, Tensor& output) const {
    if (output.dtype() != DataType::kFloat) return kernels::multiplyMatricesPlainly(product, left, right, output);
    kernels::multiplyMatrices(product, left.data<float>(), right.data<float>(), residual, output.mutableData<float>());
  }
};

/// The kernel wants weights on the right, and else the operand that gives the output's last axis.
bool shouldSwap(PrepareContext& op, const Axes& axes) {
  if (op.constant(0) || op.constant(1)) return !op.constant(1);
  const auto last = std::ranges::find_if(axes, [](const Axis& axis) { return axis.strides[kOutput] == 1; });
  return last != axes.end() && last->strides[kRight] == 0;
}

Tensor cast(const Tensor& tensor, DataType dtype, ModelState& state) {
  return tensor.dtype() == dtype ? tensor : evaluate("Cast", {tensor}, Attributes().setType("DstT", dtype), state);
}

}  // namespace

Computation prepareContraction(PrepareContext& op, const ContractionLabels& labels, DataType outputType, bool isUnary) {
  requireSupported(isFloating(outputType) || isComplex(outputType) || isInteger(outputType), "cannot multiply ",
                   outputType);
  std::array<Shape, 2> shapes{op.input(0).shape(), isUnary ? Shape() : op.input(1).shape()};
  Shape outputShape;
  Axes axes = collectAxes(labels, shapes[0], shapes[1], outputShape);
  const TensorType sums(outputType, outputShape);
  if (std::ranges::find(axes, 0, &Axis::size) != axes.end()) {
    return FusedTail(op, op.attrs(), sums, 0).around(op, [](RunContext&, const float*, Tensor& output) {
      std::fill_n(output.mutableBytes(), output.byteSize(), std::byte());
    });
  }

  const int left = !isUnary && shouldSwap(op, axes) ? 1 : 0;
  const int right = 1 - left;
  if (left == 1) {
    for (Axis& axis : axes) std::swap(axis.strides[kLeft], axis.strides[kRight]);
  }
  // Integers of all sizes wrap around as 64-bit ones do.
  const DataType dtype = isInteger(outputType) ? DataType::kInt64 : outputType;
  Lowering lowering(axes, dtype, shapes[right].elementCount(), sums.size());
  const FusedTail tail(op, op.attrs(), sums, lowering.detours[kOutput] ? 0 : lowering.product.right.columns);
  lowering.product.epilogue = tail.epilogue();
  op.declareMultiplyAdds(lowering.product.multiplyAdds());

  if (dtype == DataType::kFloat && !isUnary) {
    if (lowering.canPackRight) lowering.product.packedRight = packedWeights(op, right, lowering.product.right);
    return tail.around(
        op, [left, right, lowering = std::move(lowering)](RunContext& run, const float* residual, Tensor& output) {
          lowering.run(run.input(left), run.input(right), residual, output);
        });
  }
  const std::array conjugates{labels.conjugatesLeft && isComplex(dtype), labels.conjugatesRight && isComplex(dtype)};
  return tail.around(op, [=, lowering = std::move(lowering)](RunContext& run, const float* residual, Tensor& output) {
    const auto operand = [&](int index) {
      const Tensor given = cast(isUnary && index == 1 ? Tensor::scalar(1) : run.input(index), dtype, run.state());
      return conjugates[index] ? evaluate("Conj", {given}, {}, run.state()) : given;
    };
    Tensor wide(dtype, output.shape());
    lowering.run(operand(left), operand(right), residual, dtype == outputType ? output : wide);
    if (dtype != outputType) copyElements(cast(wide, outputType, run.state()), 0, output, 0, output.size());
  });
}

}  // namespace sigrun::ops
