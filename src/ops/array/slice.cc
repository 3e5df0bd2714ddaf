// Reading and writing a box of a tensor, as Python's slices describe it.
#include <algorithm>
#include <bit>

#include "ops/array/copy_plan.h"
#include "ops/array/operands.h"
#include "ops/array/tables.h"

namespace sigrun::ops {
namespace {

/// From the whole to the part.
CopyPattern boxAt(std::span<const int64_t> begins, const Shape& part, const Shape& whole) {
  CopyPattern pattern = CopyPattern::box(part, whole, part);
  for (int axis = 0; axis < whole.rank(); ++axis) pattern.readFrom(axis, begins[axis]);
  return pattern;
}

Computation slice(PrepareContext& op) {
  const Shape& whole = op.input(0).shape();
  const std::vector<int64_t> begins = integerVector(op.value(1), whole.rank(), "begin");
  const std::vector<int64_t> sizes = integerVector(op.value(2), whole.rank(), "size");
  Shape part;
  for (int axis = 0; axis < whole.rank(); ++axis) {
    const int64_t begin = begins[axis];
    require(begin >= 0 && begin <= whole[axis] && sizes[axis] >= -1 && sizes[axis] <= whole[axis] - begin,
            "a slice of size ", sizes, " at ", begins, " does not fit in shape ", whole);
    part.append(sizes[axis] == -1 ? whole[axis] - begin : sizes[axis]);
  }
  return extractFrom(op, 0, part, boxAt(begins, part, whole));
}

/// XLA moves a box that sticks out until it fits.
CopyPattern nearestBox(const Tensor& start, const Shape& part, const Shape& whole) {
  std::vector<int64_t> begins = integerVector(start, whole.rank(), "the start");
  require(std::ranges::equal(part, whole, std::less_equal()), "a slice of shape ", part, " does not fit in shape ",
          whole);
  for (int axis = 0; axis < whole.rank(); ++axis)
    begins[axis] = std::clamp<int64_t>(begins[axis], 0, whole[axis] - part[axis]);
  return boxAt(begins, part, whole);
}

Computation dynamicSlice(PrepareContext& op) {
  const Shape part = shapeIn(op.value(2));
  return extractFrom(op, 0, part, nearestBox(op.value(1), part, op.input(0).shape()));
}

Computation dynamicUpdateSlice(PrepareContext& op) {
  const Shape& whole = op.input(0).shape();
  CopyPlan plan(op, op.input(0).dtype());
  plan.declare(whole);
  plan.copy(0, CopyPattern::box(whole, whole, whole));
  plan.copy(1, nearestBox(op.value(2), op.input(1).shape(), whole).invert());
  return plan.finish();
}

/// The indices that a slice takes along one axis.
struct Steps {
  int64_t begin = 0;
  int64_t count = 0;
  int64_t stride = 1;
};

/// Python's `begin:end:stride` on an axis of `size`.
Steps resolveRange(int64_t size, std::optional<int64_t> begin, std::optional<int64_t> end, int64_t stride) {
  const int64_t first = stride > 0 ? 0 : size - 1;
  const int64_t pastLast = stride > 0 ? size : -1;
  const auto resolve = [&](int64_t index) {
    return std::clamp(index < 0 ? index + size : index, std::min(first, pastLast), std::max(first, pastLast));
  };
  const int64_t from = begin ? resolve(*begin) : first;
  const int64_t distance = (end ? resolve(*end) : pastLast) - from;
  const int64_t direction = stride > 0 ? 1 : -1;
  return {from, distance * direction > 0 ? (distance - direction) / stride + 1 : 0, stride};
}

/// What inputs 1 to 3 and the masks of a strided-slice op select from a tensor.
class StridedSlice {
 public:
  StridedSlice(PrepareContext& op, const Shape& whole) : whole_(whole) {
    const std::vector<int64_t> begins = integerVector(op.value(1), "begin");
    const int count = static_cast<int>(begins.size());
    require(count < 32, "a slice may have at most 31 indices, got ", count);
    const std::vector<int64_t> ends = integerVector(op.value(2), count, "end");
    const std::vector<int64_t> strides = integerVector(op.value(3), count, "strides");
    const auto mask = [&](const char* name) { return static_cast<uint32_t>(op.attrs().integer(name, 0)); };
    const uint32_t openBegins = mask("begin_mask");
    const uint32_t openEnds = mask("end_mask");
    const uint32_t ellipsis = mask("ellipsis_mask");
    const uint32_t newAxes = mask("new_axis_mask") & ((1U << count) - 1);
    const uint32_t singleIndices = mask("shrink_axis_mask");
    require(std::popcount(ellipsis) <= 1, "a slice may have only one ellipsis");

    for (int i = 0; i < count; ++i) {
      const auto has = [i](uint32_t bits) { return (bits >> i & 1) != 0; };
      if (has(ellipsis)) {
        const int indexedAfter = count - 1 - i - std::popcount(newAxes >> (i + 1));
        keepAxesUpTo(whole.rank() - indexedAfter);
      } else if (has(newAxes)) {
        shape_.append(1);
      } else {
        require(box_.rank() < whole.rank(), "too many indices for shape ", whole);
        require(strides[i] != 0, "a stride cannot be 0");
        if (has(singleIndices)) {
          takeIndex(begins[i], strides[i]);
        } else {
          takeRange(resolveRange(nextSize(), has(openBegins) ? std::nullopt : std::optional(begins[i]),
                                 has(openEnds) ? std::nullopt : std::optional(ends[i]), strides[i]));
        }
      }
    }
    keepAxesUpTo(whole.rank());
  }

  /// With new axes, and without those that have a single index.
  const Shape& shape() const { return shape_; }

  /// From the whole tensor to the slice.
  CopyPattern pattern() const {
    CopyPattern pattern = CopyPattern::box(box_, whole_, box_);
    for (int axis = 0; axis < box_.rank(); ++axis) pattern.readFrom(axis, steps_[axis].begin, steps_[axis].stride);
    return pattern;
  }

 private:
  int64_t nextSize() const { return whole_[box_.rank()]; }

  void takeRange(const Steps& steps) {
    steps_[box_.rank()] = steps;
    box_.append(steps.count);
    shape_.append(steps.count);
  }

  void takeIndex(int64_t index, int64_t stride) {
    const int64_t size = nextSize();
    require(stride > 0, "a single index cannot have a stride of ", stride);
    require(index >= -size && index < size, "slice index ", index, " is out of bounds for axis ", box_.rank(),
            " of shape ", whole_);
    steps_[box_.rank()] = {index < 0 ? index + size : index, 1};
    box_.append(1);
  }

  void keepAxesUpTo(int end) {
    while (box_.rank() < end) takeRange({0, nextSize()});
  }

  Shape whole_;
  /// The slice's size on each axis of the whole.
  Shape box_;
  Shape shape_;
  std::array<Steps, limits::kRank> steps_;
};

Computation stridedSlice(PrepareContext& op) {
  const StridedSlice slice(op, op.input(0).shape());
  return extractFrom(op, 0, slice.shape(), slice.pattern());
}

Computation stridedSliceGrad(PrepareContext& op) {
  const Shape whole = shapeIn(op.value(0));
  const StridedSlice slice(op, whole);
  requireShape(op.input(4), slice.shape(), "dy");
  CopyPlan plan(op, op.input(4).dtype());
  plan.declare(whole);
  plan.fillAll(CopyPlan::kZero);
  plan.copy(4, slice.pattern().invert());
  return plan.finish();
}

/// From a tensor of `value`'s shape, broadcast, to a slice.
CopyPattern broadcastInto(const StridedSlice& slice, const Shape& value) {
  const CopyPattern source = CopyPattern::broadcast(value, slice.shape());
  CopyPattern pattern = slice.pattern().invert();
  // The two differ only in axes of size 1.
  auto next = source.axes.begin();
  for (kernels::CopyAxis& axis : pattern.axes) {
    if (axis.count == 1) continue;
    while (next->count == 1) ++next;
    axis.fromStride = next++->fromStride;
  }
  return pattern;
}

Computation stridedSliceUpdate(PrepareContext& op) {
  const Shape& whole = op.input(0).shape();
  const StridedSlice slice(op, whole);
  CopyPlan plan(op, op.input(0).dtype());
  plan.declare(whole);
  plan.copy(0, CopyPattern::box(whole, whole, whole));
  if (slice.shape().elementCount() != 0) {
    Shape value = op.input(4).shape();
    while (value.rank() > slice.shape().rank() && value[0] == 1) value.erase(0);
    plan.copy(4, broadcastInto(slice, value));
  }
  return plan.finish();
}

}  // namespace

OpTable sliceOps() {
  static constexpr OpDefinition kTable[] = {
      {"Slice", slice},
      {"StridedSlice", stridedSlice},
      {"StridedSliceGrad", stridedSliceGrad},
      {"TensorStridedSliceUpdate", stridedSliceUpdate},
      {"XlaDynamicSlice", dynamicSlice},
      {"XlaDynamicUpdateSlice", dynamicUpdateSlice},
  };
  return kTable;
}

}  // namespace sigrun::ops
