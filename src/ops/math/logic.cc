// Element-wise comparison, selection, and logic on bools and bits.
#include "kernels/row_kernels.h"
#include "ops/math/elementwise.h"

namespace sigrun::ops {
namespace {

using enum DataType;
using namespace kernels;

constexpr auto kOrdered = kAnyFloat + kAnyInteger;
constexpr auto kUnorderedOrFloat = Types<bool>{} + kAnyFloat + kAnyComplex;

constexpr auto kLess =
    loops(kOrdered, [](auto a, auto b) { return a < b; }).with(kFloat, lessFloats).with(kInt32, lessInts);
constexpr auto kLessEqual =
    loops(kOrdered, [](auto a, auto b) { return a <= b; }).with(kFloat, lessEqualFloats).with(kInt32, lessEqualInts);

constexpr auto kIsEqual = [](auto a, auto b) { return a == b; };
constexpr auto kIsUnequal = [](auto a, auto b) { return a != b; };
constexpr auto kEqual =
    (loops(kUnorderedOrFloat, kIsEqual) | wrappingLoop(kIsEqual)).with(kFloat, equalFloats).with(kInt32, equalInts);
constexpr auto kNotEqual = (loops(kUnorderedOrFloat, kIsUnequal) | wrappingLoop(kIsUnequal))
                               .with(kFloat, notEqualFloats)
                               .with(kInt32, notEqualInts);

Operand greater(const ElementwiseCall& call) { return call.apply(kLess, {call.arguments[1], call.arguments[0]}); }

Operand greaterEqual(const ElementwiseCall& call) {
  return call.apply(kLessEqual, {call.arguments[1], call.arguments[0]});
}

Operand approximateEqual(const ElementwiseCall& call) {
  const Shape shape = call.program.type(call.arguments[0]).shape();
  const Shape otherShape = call.program.type(call.arguments[1]).shape();
  require(shape == otherShape, "the inputs must have one shape, but have ", shape, " and ", otherShape);
  const Operand distance = call.apply("Abs", {call.apply("Sub", {call.arguments[0], call.arguments[1]})});
  return call.apply(kLessEqual, {distance, call.constant(call.attrs.number("tolerance", 1e-5F))});
}

Operand select(const ElementwiseCall& call) {
  ProgramBuilder& program = call.program;
  const DataType dtype = program.dtype(call.arguments[1]);
  require(program.dtype(call.arguments[0]) == kBool, "the condition must be bool, not ",
          program.dtype(call.arguments[0]));
  require(program.dtype(call.arguments[2]) == dtype, "the choices have different dtypes, ", dtype, " and ",
          program.dtype(call.arguments[2]));
  return program.apply(selectKernel(elementSize(dtype)), dtype, call.arguments);
}

/// The second argument, limited to the shifts that the dtype has bits for.
Operand shiftCount(const ElementwiseCall& call) {
  const double highest = 8.0 * elementSize(call.program.dtype(call.arguments[0])) - 1;
  return call.apply("ClipByValue", {call.arguments[1], call.constant(0), call.constant(highest)});
}

Operand leftShift(const ElementwiseCall& call) {
  static constexpr auto kShift = wrappingLoop([](uint64_t x, uint64_t count) { return x << count; });
  return call.apply(kShift, {call.arguments[0], shiftCount(call)});
}

Operand rightShift(const ElementwiseCall& call) {
  static constexpr auto kShift = loops(kAnyInteger, [](auto x, auto count) { return x >> count; });
  return call.apply(kShift, {call.arguments[0], shiftCount(call)});
}

}  // namespace

ElementwiseTable logicFunctions() {
  static constexpr ElementwiseOp kTable[] = {
      {"Less", kLess},
      {"LessEqual", kLessEqual},
      {"Greater", 2, greater},
      {"GreaterEqual", 2, greaterEqual},
      {"Equal", kEqual},
      {"NotEqual", kNotEqual},
      {"ApproximateEqual", 2, approximateEqual},
      {"SelectV2", 3, select},
      {"LogicalAnd", Overloads{2}.with(kBool, andBools)},
      {"LogicalOr", Overloads{2}.with(kBool, orBools)},
      {"BitwiseAnd", wrappingLoop([](uint64_t a, uint64_t b) { return a & b; })},
      {"BitwiseOr", wrappingLoop([](uint64_t a, uint64_t b) { return a | b; })},
      {"BitwiseXor", wrappingLoop([](uint64_t a, uint64_t b) { return a ^ b; })},
      {"LeftShift", 2, leftShift},
      {"RightShift", 2, rightShift},
  };
  return kTable;
}

}  // namespace sigrun::ops
