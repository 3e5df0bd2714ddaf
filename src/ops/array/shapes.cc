// Ops that move no element: identities, reshapes, and arithmetic on shapes.
#include <algorithm>
#include <cstring>

#include "ops/array/operands.h"
#include "ops/array/tables.h"

namespace sigrun::ops {
namespace {

Computation viewAs(PrepareContext& op, const Shape& shape) {
  op.declareView(0, 0, shape);
  return {};
}

Computation identity(PrepareContext& op) { return viewAs(op, op.input(0).shape()); }

Computation identityN(PrepareContext& op) {
  for (int i = 0; i < op.inputCount(); ++i) op.declareView(i, i, op.input(i).shape());
  return {};
}

Computation ensureShape(PrepareContext& op) {
  const PartialShape expected = op.attrs().shape("shape");
  require(expected.admits(op.input(0).shape()), "shape ", op.input(0).shape(), " is not compatible with ", expected);
  return identity(op);
}

Computation shapeOf(PrepareContext& op) {
  const DataType dtype = op.attrs().type("out_type", DataType::kInt32);
  for (int i = 0; i < op.inputCount(); ++i) op.declareConstant(i, indexVector(dtype, op.input(i).shape().toVector()));
  return {};
}

Computation sizeOf(PrepareContext& op) {
  const int64_t size = op.input(0).size();
  op.declareConstant(0, Tensor::ofIndices(op.attrs().type("out_type", DataType::kInt32), {}, {&size, 1}));
  return {};
}

Computation rankOf(PrepareContext& op) {
  op.declareConstant(0, Tensor::scalar<int32_t>(op.input(0).rank()));
  return {};
}

/// Replaces a -1 with the size that makes room for the input. Zeros on both sides cancel, as in TensorFlow.
Shape resolveReshape(const TensorType& input, const std::vector<int64_t>& sizes) {
  Shape shape;
  Shape nonZero;
  int unknown = -1;
  for (const int64_t size : sizes) {
    if (size == -1) {
      require(unknown < 0, "only one size of ", sizes, " may be -1");
      unknown = shape.rank();
    }
    shape.append(size == -1 ? 1 : size);
    nonZero.append(std::max<int64_t>(size, 1));
  }
  if (unknown >= 0) {
    Shape source = input.shape();
    if (shape.elementCount() == 0) {
      for (int axis = 0; axis < source.rank(); ++axis) source.set(axis, std::max<int64_t>(source[axis], 1));
    }
    require(source.elementCount() % nonZero.elementCount() == 0, "cannot reshape ", input, " to ", sizes);
    shape.set(unknown, source.elementCount() / nonZero.elementCount());
  }
  require(shape.elementCount() == input.size(), "cannot reshape ", input, " to ", sizes);
  return shape;
}

Computation reshape(PrepareContext& op) {
  const Tensor& sizes = op.value(1);
  require(sizes.rank() <= 1, "the shape must be a vector, got ", sizes.type());
  return viewAs(op, resolveReshape(op.input(0), sizes.toIntegers()));
}

Computation squeeze(PrepareContext& op) {
  const Shape& from = op.input(0).shape();
  const std::vector<int64_t>& axes = op.attrs().integers("squeeze_dims");
  std::array<bool, limits::kRank> isListed{};
  for (const int64_t axis : axes) {
    require(from[axis] == 1, "cannot squeeze axis ", axis, " of shape ", from);
    isListed[from.resolveAxis(axis)] = true;
  }
  Shape shape;
  for (int axis = 0; axis < from.rank(); ++axis) {
    if (axes.empty() ? from[axis] != 1 : !isListed[axis]) shape.append(from[axis]);
  }
  return viewAs(op, shape);
}

Computation expandDims(PrepareContext& op) {
  Shape shape = op.input(0).shape();
  return viewAs(op, shape.insert(resolveAxis(op.value(1).toInteger(), shape.rank() + 1), 1));
}

Computation bitcast(PrepareContext& op) {
  const TensorType& input = op.input(0);
  const DataType from = op.attrs().savedType("T", input.dtype());
  const DataType to = op.attrs().savedType("type");
  if (from == to) return identity(op);
  requireSupported(computedType(from) == from && computedType(to) == to,
                   "float16 and bfloat16 are computed as float32, so their bits cannot be cast");
  require(isPlainData(input.dtype()) && isPlainData(to) && to != DataType::kBool, "cannot bitcast ", input, " to ", to);
  const auto fromSize = static_cast<int64_t>(elementSize(input.dtype()));
  const auto toSize = static_cast<int64_t>(elementSize(to));
  Shape shape = input.shape();
  if (fromSize > toSize) shape.append(fromSize / toSize);
  if (fromSize < toSize) {
    require(shape.rank() > 0 && shape[-1] == toSize / fromSize, "cannot bitcast ", input, " to ", to,
            ": the last dimension must be ", toSize / fromSize);
    shape.erase(-1);
  }
  op.declareOutput(0, to, shape);
  return
      [](RunContext& run) { std::memcpy(run.output(0).mutableBytes(), run.input(0).bytes(), run.input(0).byteSize()); };
}

/// Two shapes given as values, with ones in front of the shorter. Their sizes need not fit a tensor.
struct AlignedShapes {
  std::vector<int64_t> a;
  std::vector<int64_t> b;

  explicit AlignedShapes(PrepareContext& op)
      : a(integerVector(op.value(0), "a shape")), b(integerVector(op.value(1), "a shape")) {
    std::vector<int64_t>& shorter = a.size() < b.size() ? a : b;
    shorter.insert(shorter.begin(), std::max(a.size(), b.size()) - shorter.size(), 1);
    for (size_t axis = 0; axis < a.size(); ++axis) {
      require(a[axis] == b[axis] || a[axis] == 1 || b[axis] == 1, "incompatible shapes ", a, " and ", b);
    }
  }
};

Computation broadcastArgs(PrepareContext& op) {
  AlignedShapes shapes(op);
  std::ranges::transform(shapes.a, shapes.b, shapes.a.begin(), [](int64_t a, int64_t b) { return a == 1 ? b : a; });
  op.declareConstant(0, indexVector(op.input(0).dtype(), shapes.a));
  return {};
}

Computation broadcastGradientArgs(PrepareContext& op) {
  const AlignedShapes shapes(op);
  const bool areEqual = op.input(0).size() == op.input(1).size() && shapes.a == shapes.b;
  for (int side = 0; side < 2; ++side) {
    const std::vector<int64_t>& sizes = side == 0 ? shapes.a : shapes.b;
    std::vector<int64_t> summedAxes;
    for (size_t axis = 0; axis < sizes.size() && !areEqual; ++axis) {
      if (sizes[axis] == 1) summedAxes.push_back(axis);
    }
    op.declareConstant(side, indexVector(op.input(0).dtype(), summedAxes));
  }
  return {};
}

Computation concatOffset(PrepareContext& op) {
  const std::vector<int64_t> first = integerVector(op.value(1), "a shape");
  const int axis = resolveAxis(op.value(0).toInteger(), static_cast<int>(first.size()));
  std::vector<int64_t> offset(first.size());
  for (int i = 1; i < op.inputCount(); ++i) {
    std::vector<int64_t> sizes = integerVector(op.value(i), first.size(), "each shape");
    op.declareConstant(i - 1, indexVector(op.input(1).dtype(), offset));
    require(!__builtin_add_overflow(offset[axis], sizes[axis], &offset[axis]), "the sizes overflow");
    sizes[axis] = first[axis];
    require(sizes == first, "shape ", i - 1, " differs from ", first, " on an axis other than ", axis);
  }
  return {};
}

}  // namespace

OpTable shapeOps() {
  static constexpr OpDefinition kTable[] = {
      {"Identity", identity},
      {"IdentityN", identityN},
      {"StopGradient", identity},
      {"PreventGradient", identity},
      {"Snapshot", identity},
      {"DeepCopy", identity},
      {"GuaranteeConst", identity},
      {"EnsureShape", ensureShape},
      {"Shape", shapeOf},
      {"ShapeN", shapeOf},
      {"Size", sizeOf},
      {"Rank", rankOf},
      {"Reshape", reshape},
      {"Squeeze", squeeze},
      {"ExpandDims", expandDims},
      {"Bitcast", bitcast},
      {"BroadcastArgs", broadcastArgs},
      {"BroadcastGradientArgs", broadcastGradientArgs},
      {"ConcatOffset", concatOffset},
  };
  return kTable;
}

}  // namespace sigrun::ops
