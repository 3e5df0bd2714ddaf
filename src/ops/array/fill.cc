// Ops that make a tensor from a few numbers.
#include <algorithm>

#include "kernels/indexed_rows.h"
#include "ops/array/copy_plan.h"
#include "ops/array/operands.h"
#include "ops/array/range.h"
#include "ops/array/tables.h"

namespace sigrun::ops {
namespace {

Computation fill(PrepareContext& op) {
  const Tensor& sizes = op.value(0);
  require(sizes.rank() <= 1, "dims must be a vector, got ", sizes.type());
  require(op.input(1).rank() <= 1 && op.input(1).size() == 1, "the value must be a scalar, got ", op.input(1));
  CopyPlan plan(op, op.input(1).dtype());
  plan.declare(Shape(sizes.toIntegers()));
  plan.fillAll(1);
  return plan.finish();
}

Computation repeat(PrepareContext& op, const Shape& shape, const Tensor& value) {
  // A small result may be part of shape arithmetic, which goes on only from constants. A large one would take memory
  // in every plan.
  constexpr int64_t kLargestConstant = 64;
  requireSupported(!isHandle(value.dtype()), "dtype ", value.dtype(), " is not supported here");
  if (shape.elementCount() <= kLargestConstant) {
    op.declareConstant(0, filled(shape, value));
    return {};
  }
  op.declareOutput(0, value.dtype(), shape);
  return [value](RunContext& run) { fillWith(run.output(0), value); };
}

Computation zerosLike(PrepareContext& op) {
  return repeat(op, op.input(0).shape(), Tensor::zeros(op.input(0).dtype(), {}));
}

Computation onesLike(PrepareContext& op) { return repeat(op, op.input(0).shape(), oneOf(op.input(0).dtype())); }

Computation empty(PrepareContext& op) {
  return repeat(op, shapeIn(op.value(0)), Tensor::zeros(op.attrs().type("dtype"), {}));
}

Computation range(PrepareContext& op) {
  const DataType dtype = op.input(0).dtype();
  for (int i = 0; i < 3; ++i) require(op.value(i).rank() <= 1, "the bounds must be scalars, got ", op.input(i));
  const int64_t length = dispatch(kRangeTypes, dtype, [&]<typename T>() {
    const T start = op.value(0).item<T>();
    const T limit = op.value(1).item<T>();
    const T delta = op.value(2).item<T>();
    require(delta > 0 ? start <= limit : start >= limit, "a step of ", delta, " does not lead from ", start, " to ",
            limit);
    return rangeLength(start, limit, delta);
  });
  op.declareOutput(0, dtype, {length});
  return [](RunContext& run) {
    dispatch(kRangeTypes, run.input(0).dtype(), [&]<typename T>() {
      // Integers wrap around on the way, and end up between the bounds.
      using Number = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
      const auto start = static_cast<Number>(run.input(0).item<T>());
      const auto delta = static_cast<Number>(run.input(2).item<T>());
      int32_t index = 0;
      for (T& value : run.output(0).mutableValues<T>()) value = start + static_cast<Number>(index++) * delta;
    });
  };
}

Computation linSpace(PrepareContext& op) {
  for (int i = 0; i < 3; ++i) requireRank(op.input(i), 0, "each input");
  const int64_t count = op.value(2).toInteger();
  require(count > 0, "num must be positive, got ", count);
  op.declareOutput(0, op.input(0).dtype(), {count});
  return [count](RunContext& run) {
    dispatch(kFloatTypes, run.input(0).dtype(), [&]<typename T>() {
      const T start = run.input(0).item<T>();
      const T stop = run.input(1).item<T>();
      const T step = (stop - start) / static_cast<T>(count - 1);
      T* values = run.output(0).mutableData<T>();
      for (int32_t i = 1; i < count - 1; ++i) values[i] = start + step * static_cast<T>(i);
      values[count - 1] = stop;
      values[0] = start;
    });
  };
}

Computation oneHot(PrepareContext& op) {
  for (int i = 1; i < 4; ++i) requireRank(op.input(i), 0, "each of depth, on_value and off_value");
  require(op.input(2) == op.input(3), "on_value is ", op.input(2), " and off_value ", op.input(3));
  Shape shape = op.input(0).shape();
  const int64_t requested = op.attrs().integer("axis", -1);
  require(requested >= -1, "axis must be -1 or more, got ", requested);
  const int axis = resolveAxis(requested, shape.rank() + 1);
  const int64_t depth = op.value(1).toInteger();
  const int64_t inner = shape.product(axis, shape.rank());
  op.declareOutput(0, op.input(2).dtype(), shape.insert(axis, depth));
  return [depth, inner](RunContext& run) {
    const Tensor indices = convertedTo(DataType::kInt64, run.input(0));
    Tensor places(DataType::kInt32, indices.shape());
    const int64_t* index = indices.data<int64_t>();
    int32_t* place = places.mutableData<int32_t>();
    for (int64_t start = 0; start < run.output(0).size(); start += depth * inner) {
      for (int64_t i = 0; i < inner; ++i, ++index) {
        *place++ = *index >= 0 && *index < depth ? start + *index * inner + i : -1;
      }
    }
    Tensor& output = run.output(0);
    fillWith(output, run.input(3));
    const Tensor firstRows = Tensor::zeros(DataType::kInt32, indices.shape());
    kernels::copyRows(output.dtype(), {places.values<int32_t>(), firstRows.data<int32_t>(), 1}, run.input(2).bytes(),
                      output.mutableBytes());
  };
}

}  // namespace

OpTable fillOps() {
  static constexpr OpDefinition kTable[] = {
      {"Fill", fill},   {"ZerosLike", zerosLike}, {"OnesLike", onesLike}, {"Empty", empty},
      {"Range", range}, {"LinSpace", linSpace},   {"OneHot", oneHot},
  };
  return kTable;
}

}  // namespace sigrun::ops
