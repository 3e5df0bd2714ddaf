// Ops that reorder or repeat the elements of one tensor.
#include <algorithm>
#include <utility>

#include "kernels/indexed_rows.h"
#include "ops/array/copy_plan.h"
#include "ops/array/operands.h"
#include "ops/array/tables.h"
#include "ops/evaluate.h"

namespace sigrun::ops {
namespace {

Computation transpose(PrepareContext& op) {
  const Shape& from = op.input(0).shape();
  const std::vector<int64_t> permutation = integerVector(op.value(1), "perm");
  return extractFrom(op, 0, kernels::permuted(from, permutation), CopyPattern::transposition(from, permutation));
}

void conjugateTranspose(RunContext& op) {
  const Tensor moved = kernels::transpose(op.input(0), integerVector(op.input(1), "perm"));
  op.setOutput(0, isComplex(moved.dtype()) ? evaluate("Conj", {moved}, {}, op.state()) : moved);
}

Computation tile(PrepareContext& op) {
  const Shape& from = op.input(0).shape();
  const Shape multiples(integerVector(op.value(1), from.rank(), "multiples"));
  Shape to;
  for (int axis = 0; axis < from.rank(); ++axis) to.append(from[axis] * multiples[axis]);
  CopyPattern pattern = CopyPattern::box(from, from, to);
  for (int axis = 0; axis < from.rank(); ++axis) {
    pattern.axes.push_back({multiples[axis], 0, from[axis] * pattern.axes[axis].toStride});
  }
  return extractFrom(op, 0, to, pattern);
}

Computation broadcastTo(PrepareContext& op) {
  const Shape to = shapeIn(op.value(1));
  return extractFrom(op, 0, to, CopyPattern::broadcast(op.input(0).shape(), to));
}

Computation reverseAxes(PrepareContext& op, const std::vector<int64_t>& axes) {
  const Shape& shape = op.input(0).shape();
  CopyPattern pattern = CopyPattern::box(shape, shape, shape);
  std::array<bool, limits::kRank> isReversed{};
  for (const int64_t listed : axes) {
    const int axis = shape.resolveAxis(listed);
    require(!std::exchange(isReversed[axis], true), "axis ", axis, " is listed more than once");
    pattern.readFrom(axis, shape[axis] - 1, -1);
  }
  return extractFrom(op, 0, shape, pattern);
}

Computation reverseByFlags(PrepareContext& op) {
  std::vector<int64_t> axes;
  if (op.input(0).rank() > 0) requireShape(op.input(1), {op.input(0).rank()}, "dims");
  for (int axis = 0; axis < op.input(0).rank(); ++axis) {
    if (op.value(1).data<bool>()[axis]) axes.push_back(axis);
  }
  return reverseAxes(op, axes);
}

Computation reverse(PrepareContext& op) {
  const bool isTrivial = op.input(0).rank() == 0 || op.input(0).size() == 0;
  return reverseAxes(op, isTrivial ? std::vector<int64_t>() : integerVector(op.value(1), "axis"));
}

Computation reverseSequence(PrepareContext& op) {
  const Shape& shape = op.input(0).shape();
  const int64_t batchAxis = op.attrs().integer("batch_dim", 0);
  const int64_t timeAxis = op.attrs().integer("seq_dim");
  require(batchAxis >= 0 && timeAxis >= 0 && batchAxis != timeAxis, "batch_dim ", batchAxis, " and seq_dim ", timeAxis,
          " must be different axes, counted from 0");
  requireShape(op.input(1), {shape[batchAxis]}, "seq_lengths");
  op.declareOutput(0, op.input(0).dtype(), shape);
  return [steps = shape[timeAxis], batchAxis, timeAxis](RunContext& run) {
    const Tensor& input = run.input(0);
    const Tensor lengths = convertedTo(DataType::kInt64, run.input(1));
    // Rows run up to the later of the two axes, and stay whole.
    const Shape rows = input.shape().slice(0, static_cast<int>(std::max(batchAxis, timeAxis)) + 1);
    const std::vector<int64_t> strides = rows.strides();
    const int64_t* lengthOf = lengths.data<int64_t>();
    Tensor sources(DataType::kInt32, rows);
    int32_t row = 0;
    for (int32_t& source : sources.mutableValues<int32_t>()) {
      const int64_t length = lengthOf[row / strides[batchAxis] % lengths.size()];
      const int64_t time = row / strides[timeAxis] % steps;
      require(length >= 0 && length <= steps, "a sequence length of ", length, " is not in [0, ", steps, "]");
      source = row++ + (time < length ? (length - 1 - 2 * time) * strides[timeAxis] : 0);
    }
    kernels::gatherRows(input.dtype(), input.bytes(), 1, row, input.size() / row, sources.values<int32_t>(),
                        run.output(0).mutableBytes());
  };
}

/// Copies the two parts of each shifted axis from `axis` on.
void copyRolled(CopyPlan& plan, const Shape& shifts, int axis, const CopyPattern& pattern) {
  if (axis == shifts.rank()) return plan.copy(0, pattern);
  const int64_t shift = shifts[axis];
  const int64_t kept = pattern.axes[axis].count - shift;
  CopyPattern head = pattern;
  head.axes[axis].count = kept;
  copyRolled(plan, shifts, axis + 1, head.writeFrom(axis, shift));
  if (shift == 0) return;
  CopyPattern tail = pattern;
  tail.axes[axis].count = shift;
  copyRolled(plan, shifts, axis + 1, tail.readFrom(axis, kept));
}

Computation roll(PrepareContext& op) {
  const Shape& shape = op.input(0).shape();
  requireRankAtLeast(op.input(0), 1, "the input");
  require(op.input(1).rank() <= 1, "shift must be a scalar or a vector, got ", op.input(1));
  requireShape(op.input(2), op.input(1).shape(), "axis");
  const std::vector<int64_t> amounts = op.value(1).toIntegers();
  const std::vector<int64_t> axes = op.value(2).toIntegers();
  Shape shifts(std::vector<int64_t>(shape.rank()));
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t size = std::max<int64_t>(shape[axes[i]], 1);
    shifts.set(axes[i], (shifts[axes[i]] + amounts[i] % size + size) % size);
  }
  CopyPlan plan(op, op.input(0).dtype());
  plan.declare(shape);
  copyRolled(plan, shifts, 0, CopyPattern::box(shape, shape, shape));
  return plan.finish();
}

}  // namespace

OpTable rearrangeOps() {
  static constexpr OpDefinition kTable[] = {
      {"Transpose", transpose},
      {"ConjugateTranspose", conjugateTranspose},
      {"Tile", tile},
      {"BroadcastTo", broadcastTo},
      {"Reverse", reverseByFlags},
      {"ReverseV2", reverse},
      {"ReverseSequence", reverseSequence},
      {"Roll", roll},
  };
  return kTable;
}

}  // namespace sigrun::ops
