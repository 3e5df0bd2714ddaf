// Joining tensors along an axis, and splitting them.
#include <algorithm>

#include "ops/array/copy_plan.h"
#include "ops/array/operands.h"
#include "ops/array/tables.h"

namespace sigrun::ops {
namespace {

Computation pack(PrepareContext& op) {
  const TensorType& first = op.input(0);
  const int axis = resolveAxis(op.attrs().integer("axis", 0), first.rank() + 1);
  const Shape part = Shape(first.shape()).insert(axis, 1);
  const Shape whole = Shape(part).set(axis, op.inputCount());
  if (op.inputCount() == 1) {
    op.declareView(0, 0, whole);
    return {};
  }
  CopyPlan plan(op, first.dtype());
  plan.declare(whole);
  for (int i = 0; i < op.inputCount(); ++i) {
    requireShape(op.input(i), first.shape(), "each input");
    plan.copy(i, CopyPattern::box(part, part, whole).writeFrom(axis, i));
  }
  return plan.finish();
}

/// Joins the inputs [begin, end).
Computation concatenate(PrepareContext& op, int begin, int end, int axisInput) {
  requireValidModel(begin < end, "there is nothing to concatenate");
  const TensorType& first = op.input(begin);
  const int axis = first.shape().resolveAxis(op.value(axisInput).toInteger());
  const Shape others = Shape(first.shape()).erase(axis);
  int64_t length = 0;
  for (int i = begin; i < end; ++i) {
    const TensorType& part = op.input(i);
    require(part.dtype() == first.dtype() && part.rank() == first.rank() && Shape(part.shape()).erase(axis) == others,
            "cannot concatenate ", first, " and ", part, " on axis ", axis);
    length += part.dim(axis);
  }
  const Shape whole = Shape(first.shape()).set(axis, length);
  for (int i = begin; i < end; ++i) {
    if (op.input(i).shape() != whole) continue;
    op.declareView(0, i, whole);
    return {};
  }

  CopyPlan plan(op, first.dtype());
  plan.declare(whole);
  int64_t offset = 0;
  for (int i = begin; i < end; ++i) {
    const Shape& part = op.input(i).shape();
    plan.copy(i, CopyPattern::box(part, part, whole).writeFrom(axis, offset));
    offset += part[axis];
  }
  return plan.finish();
}

Computation concatAxisFirst(PrepareContext& op) { return concatenate(op, 1, op.inputCount(), 0); }

Computation concatAxisLast(PrepareContext& op) { return concatenate(op, 0, op.inputCount() - 1, op.inputCount() - 1); }

int outputCount(const PrepareContext& op, const char* attribute) {
  const int64_t count = op.attrs().integer(attribute);
  requireValidModel(count >= 0 && count <= limits::kNodeOutputs, attribute, " cannot be ", count);
  return static_cast<int>(count);
}

/// Output i has the next `sizes[i]` slices of the input.
Computation cut(PrepareContext& op, int input, int axis, const std::vector<int64_t>& sizes, bool dropsAxis = false) {
  const Shape& whole = op.input(input).shape();
  CopyPlan plan(op, op.input(input).dtype());
  int64_t offset = 0;
  for (int i = 0; i < sizes.size(); offset += sizes[i++]) {
    if (!op.isOutputUsed(i)) continue;
    const Shape part = Shape(whole).set(axis, sizes[i]);
    plan.extract(i, dropsAxis ? Shape(part).erase(axis) : part, input,
                 CopyPattern::box(part, whole, part).readFrom(axis, offset));
  }
  return plan.finish();
}

Computation unpack(PrepareContext& op) {
  const Shape& whole = op.input(0).shape();
  const int axis = whole.resolveAxis(op.attrs().integer("axis", 0));
  const int count = outputCount(op, "num");
  require(whole[axis] == count, "cannot unpack axis ", axis, " of shape ", whole, " into ", count, " tensors");
  return cut(op, 0, axis, std::vector<int64_t>(count, 1), true);
}

Computation split(PrepareContext& op) {
  const Shape& whole = op.input(1).shape();
  requireRank(op.input(0), 0, "the axis");
  const int axis = whole.resolveAxis(op.value(0).toInteger());
  const int count = outputCount(op, "num_split");
  require(count > 0 && whole[axis] % count == 0, "cannot split axis ", axis, " of shape ", whole, " evenly into ",
          count);
  return cut(op, 1, axis, std::vector<int64_t>(count, whole[axis] / count));
}

Computation splitBySizes(PrepareContext& op) {
  const Shape& whole = op.input(0).shape();
  const int axis = whole.resolveAxis(op.value(2).toInteger());
  std::vector<int64_t> sizes = integerVector(op.value(1), outputCount(op, "num_split"), "size_splits");
  int64_t* unknown = nullptr;
  int64_t left = whole[axis];
  bool fits = true;
  for (int64_t& size : sizes) {
    if (size == -1 && unknown == nullptr) {
      unknown = &size;
    } else if (size >= 0 && size <= left) {
      left -= size;
    } else {
      fits = false;
    }
  }
  require(fits && (unknown != nullptr || left == 0), "cannot split axis ", axis, " of shape ", whole, " into sizes ",
          sizes);
  if (unknown != nullptr) *unknown = left;
  return cut(op, 0, axis, sizes);
}

}  // namespace

OpTable joinOps() {
  static constexpr OpDefinition kTable[] = {
      {"Pack", pack},   {"Concat", concatAxisFirst}, {"ConcatV2", concatAxisLast}, {"Unpack", unpack},
      {"Split", split}, {"SplitV", splitBySizes},
  };
  return kTable;
}

}  // namespace sigrun::ops
