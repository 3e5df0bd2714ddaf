// Element-wise ops that need more than a line of a table: they have rules of their own for shapes, or take strings.
#include <algorithm>
#include <cmath>

#include "kernels/conversion.h"
#include "ops/evaluate.h"
#include "ops/math/axes.h"
#include "ops/math/elementwise.h"
#include "ops/math/tables.h"

namespace sigrun::ops {
namespace {

using enum DataType;

/// `vector` with its one axis followed by `trailing` axes of size 1.
Shape withTrailingOnes(Shape vector, int trailing) {
  while (trailing-- > 0) vector.append(1);
  return vector;
}

/// Finds the element of a smaller tensor that broadcasts to an element of a larger one.
class BroadcastIndex {
 public:
  BroadcastIndex(const Shape& from, const Shape& to)
      : from_(from), to_(to), isWhole_(from.elementCount() == to.elementCount()) {}

  int operator()(int index) const {
    if (isWhole_) return index;
    int offset = 0;
    for (int fromEnd = 1, stride = 1; fromEnd <= from_.rank(); ++fromEnd) {
      const int size = from_.end()[-fromEnd];
      offset += index % size * stride;
      stride *= size;
      index /= to_.end()[-fromEnd];
    }
    return offset;
  }

 private:
  Shape from_;
  Shape to_;
  bool isWhole_;
};

bool areBroadcastable(const Shape& a, const Shape& b) {
  for (int axis = -std::min(a.rank(), b.rank()); axis < 0; ++axis) {
    if (a[axis] != b[axis] && a[axis] != 1 && b[axis] != 1) return false;
  }
  return true;
}

/// The op that gives `combine(a, b)` for each pair of strings that broadcasting brings together.
template <typename Result, typename Combine>
Computation combineStrings(PrepareContext& op, Combine combine) {
  const Shape shape = broadcastShapes(op.input(0).shape(), op.input(1).shape());
  op.declareOutput(0, kDataTypeOf<Result>, shape);
  return [combine, indexA = BroadcastIndex(op.input(0).shape(), shape),
          indexB = BroadcastIndex(op.input(1).shape(), shape)](RunContext& op) {
    const auto* a = op.input(0).data<std::string>();
    const auto* b = op.input(1).data<std::string>();
    int index = 0;
    for (Result& result : op.output(0).mutableValues<Result>()) {
      result = combine(a[indexA(index)], b[indexB(index)]);
      ++index;
    }
  };
}

Computation add(PrepareContext& op) {
  if (op.input(0).dtype() != kString) return prepareElementwise(op);
  return combineStrings<std::string>(op, [](const std::string& a, const std::string& b) { return a + b; });
}

Computation equality(PrepareContext& op) {
  const bool wantsEqual = op.node().op == "Equal";
  if (!op.attrs().flag("incompatible_shape_error", true) &&
      !areBroadcastable(op.input(0).shape(), op.input(1).shape())) {
    op.declareConstant(0, Tensor::scalar(!wantsEqual));
    return {};
  }
  if (op.input(0).dtype() != kString) return prepareElementwise(op);
  return combineStrings<bool>(op, [=](const std::string& a, const std::string& b) { return (a == b) == wantsEqual; });
}

Computation selectWith(PrepareContext& op, const Shape& conditionShape) {
  const TensorType& ifTrue = op.input(1);
  const TensorType& ifFalse = op.input(2);
  if (isPlainData(ifTrue.dtype())) {
    ProgramBuilder program(op);
    const Operand result =
        applyElementwise(program, "SelectV2", {program.input(0, conditionShape), program.input(1), program.input(2)});
    return program.finish({&result, 1});
  }
  const Shape shape = broadcastShapes(conditionShape, broadcastShapes(ifTrue.shape(), ifFalse.shape()));
  op.declareOutput(0, ifTrue.dtype(), shape);
  return [conditionIndex = BroadcastIndex(conditionShape, shape), trueIndex = BroadcastIndex(ifTrue.shape(), shape),
          falseIndex = BroadcastIndex(ifFalse.shape(), shape)](RunContext& op) {
    const bool* conditions = op.input(0).data<bool>();
    for (int index = 0; index < op.output(0).size(); ++index) {
      const bool isTrue = conditions[conditionIndex(index)];
      copyElements(op.input(isTrue ? 1 : 2), isTrue ? trueIndex(index) : falseIndex(index), op.output(0), index, 1);
    }
  };
}

/// The condition is a scalar, has the choices' shape, or picks along their first axis.
Computation selectV1(PrepareContext& op) {
  const Shape& condition = op.input(0).shape();
  const Shape& shape = op.input(1).shape();
  require(shape == op.input(2).shape(), "the choices must have one shape, but have ", shape, " and ",
          op.input(2).shape());
  const bool picksRows = condition.rank() == 1 && shape.rank() > 1 && condition[0] == shape[0];
  require(picksRows || condition.rank() == 0 || condition == shape, "a condition of shape ", condition,
          " cannot pick from shape ", shape);
  return selectWith(op, picksRows ? withTrailingOnes(condition, shape.rank() - 1) : condition);
}

Computation selectV2(PrepareContext& op) { return selectWith(op, op.input(0).shape()); }

Computation biasAdd(PrepareContext& op) {
  const TensorType& value = op.input(0);
  const Shape& bias = op.input(1).shape();
  const int channelAxis = channelAxisOf(op.attrs(), value);
  require(bias == Shape{value.dim(channelAxis)}, "a bias of shape ", bias, " does not fit the channels of ", value);
  ProgramBuilder program(op);
  const Operand sum = applyElementwise(
      program, "AddV2", {program.input(0), program.input(1, withTrailingOnes(bias, value.rank() - 1 - channelAxis))});
  return program.finish({&sum, 1});
}

Computation addN(PrepareContext& op) {
  constexpr int kInputsInOneProgram = 32;
  const TensorType& type = op.input(0);
  for (int index = 1; index < op.inputCount(); ++index) {
    require(op.input(index) == type, "the inputs must be alike, but input 0 is ", type, " and input ", index, " is ",
            op.input(index));
  }
  if (op.inputCount() <= kInputsInOneProgram) {
    ProgramBuilder program(op);
    Operand sum = program.input(0);
    for (int index = 1; index < op.inputCount(); ++index)
      sum = applyElementwise(program, "AddV2", {sum, program.input(index)});
    return program.finish({&sum, 1});
  }
  if (!isPlainData(type.dtype())) failUnsupportedType(type.dtype());
  op.declareOutput(0, type.dtype(), type.shape());
  return [](RunContext& op) {
    Tensor sum = op.input(0);
    for (int index = 1; index < op.inputCount(); ++index)
      sum = evaluate("AddV2", {sum, op.input(index)}, {}, op.state());
    copyElements(sum, 0, op.output(0), 0, sum.size());
  };
}

Computation checkNumerics(PrepareContext& op) {
  const TensorType& type = op.input(0);
  if (!isFloating(type.dtype())) failUnsupportedType(type.dtype());
  op.declareOutput(0, type.dtype(), type.shape());
  return [](RunContext& op) {
    bool hasNan = false;
    bool hasInfinity = false;
    dispatch(kFloatTypes, op.input(0).dtype(), [&]<typename T>() {
      for (const T value : op.input(0).values<T>()) {
        hasNan |= std::isnan(value);
        hasInfinity |= std::isinf(value);
      }
    });
    require(!hasNan && !hasInfinity, op.attrs().text("message", ""), " : Tensor had ",
            !hasNan       ? "Inf"
            : hasInfinity ? "Inf and NaN"
                          : "NaN",
            " values");
    copyElements(op.input(0), 0, op.output(0), 0, op.input(0).size());
  };
}

Computation cross(PrepareContext& op) {
  const TensorType& type = op.input(0);
  require(type == op.input(1) && type.rank() > 0 && type.dim(-1) == 3,
          "the inputs must be alike and end in a dimension of 3, but are ", type, " and ", op.input(1));
  if (!isFloating(type.dtype()) && !isInteger(type.dtype())) failUnsupportedType(type.dtype());
  op.declareOutput(0, type.dtype(), type.shape());
  return [wide = isInteger(type.dtype()) ? kUint64 : kDouble](RunContext& op) {
    const Tensor left = kernels::converted(op.input(0), wide);
    const Tensor right = kernels::converted(op.input(1), wide);
    Tensor product(left.type());
    dispatch(Types<double, uint64_t>{}, wide, [&]<typename T>() {
      const T* a = left.data<T>();
      const T* b = right.data<T>();
      T* result = product.mutableData<T>();
      for (int64_t vector = 0; vector < product.size() / 3; ++vector, a += 3, b += 3) {
        for (int i = 0; i < 3; ++i) *result++ = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
      }
    });
    kernels::convertInto(product, op.output(0));
  };
}

}  // namespace

OpTable checkedElementwiseOps() {
  static constexpr OpDefinition kTable[] = {
      {"Add", add},           {"AddV2", add},
      {"AddN", addN},         {"BiasAdd", biasAdd},
      {"BiasAddV1", biasAdd}, {"Equal", equality},
      {"NotEqual", equality}, {"Select", selectV1},
      {"SelectV2", selectV2}, {"CheckNumerics", checkNumerics, Effect::kWrites},
      {"Cross", cross},
  };
  return kTable;
}

}  // namespace sigrun::ops
