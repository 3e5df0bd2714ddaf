// Element-wise arithmetic on two inputs.
#include <cmath>
#include <type_traits>

#include "kernels/row_kernels.h"
#include "ops/math/elementwise.h"
#include "ops/math/special_functions.h"

namespace sigrun::ops {
namespace {

using enum DataType;
using namespace kernels;

constexpr auto kFloatOrComplex = kAnyFloat + kAnyComplex;

/// For a function that integers of either sign compute alike.
template <typename Function>
constexpr Overloads ringLoops(Function function) {
  return loops(kFloatOrComplex, function) | wrappingLoop(function);
}

constexpr auto kAdd = ringLoops([](auto a, auto b) { return a + b; }).with(kFloat, addFloats).with(kInt32, addInts);

template <typename T>
struct Division {
  T quotient;
  T remainder;
};

/// Rounds towards zero, and never traps.
template <typename T>
Division<T> truncatedDivision(T a, T b, const char*& fault) {
  if (b == 0) {
    fault = "integer division by zero";
    return {};
  }
  if (std::is_signed_v<T> && b == static_cast<T>(-1)) return {static_cast<T>(-static_cast<uint64_t>(a)), 0};
  return {a / b, a % b};
}

template <typename T>
Division<T> flooredDivision(T a, T b, const char*& fault) {
  const auto [quotient, remainder] = truncatedDivision(a, b, fault);
  if (remainder != 0 && (remainder < 0) != (b < 0)) return {quotient - 1, remainder + b};
  return {quotient, remainder};
}

constexpr auto kDividingIntegers = Types<int32_t>{} + kAnyInteger;

constexpr auto kIntegerQuotient =
    loops(kAnyInteger, [](auto a, auto b, const char*& fault) { return truncatedDivision(a, b, fault).quotient; });

constexpr auto kDivide =
    loops(kFloatOrComplex, [](auto a, auto b) { return a / b; }).with(kFloat, divideFloats) | kIntegerQuotient;

// Floats are not widened where a quotient is rounded: 1 / 0.1F is 10 as a float, and just under that as a double.
constexpr auto kTruncateDivide =
    loops(kFloatTypes, [](auto a, auto b) { return std::trunc(a / b); }) | kIntegerQuotient;

constexpr auto kFloorDivide =
    loops(kFloatTypes, [](auto a, auto b) { return std::floor(a / b); }) |
    loops(kDividingIntegers, [](auto a, auto b, const char*& fault) { return flooredDivision(a, b, fault).quotient; });

constexpr auto kTruncateModulo =
    loops(kAnyFloat, [](double a, double b) { return std::fmod(a, b); }) |
    loops(kAnyInteger, [](auto a, auto b, const char*& fault) { return truncatedDivision(a, b, fault).remainder; });

double flooredRemainder(double a, double b) {
  const double remainder = std::fmod(a, b);
  return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

constexpr auto kFloorModulo =
    loops(kAnyFloat, [](double a, double b) { return flooredRemainder(a, b); }) |
    loops(kDividingIntegers, [](auto a, auto b, const char*& fault) { return flooredDivision(a, b, fault).remainder; });

template <typename T>
T integerPower(T base, T exponent, const char*& fault) {
  if (exponent < 0) fault = "integers cannot be raised to a negative power";
  uint64_t result = 1;
  for (uint64_t factor = base; exponent > 0; exponent /= 2, factor *= factor) {
    if (exponent % 2 == 1) result *= factor;
  }
  return static_cast<T>(result);
}

constexpr auto kPower =
    loops(kAnyFloat, [](double a, double b) { return std::pow(a, b); }).with(kFloat, powFloats) |
    loops(kAnyComplex, [](Complex128 a, Complex128 b) { return b == 0.0 ? 1.0 : std::pow(a, b); }) |
    loops(kAnyInteger, [](auto a, auto b, const char*& fault) { return integerPower(a, b, fault); });

constexpr auto kSquaredDistance = [](auto a, auto b) { return (a - b) * (a - b); };

constexpr auto kSquaredDifference =
    loops(kAnyFloat, kSquaredDistance).with(kFloat, squaredDifferenceFloats) | wrappingLoop(kSquaredDistance) |
    loops(kAnyComplex, [](Complex128 a, Complex128 b) { return Complex128(std::norm(a - b)); });

// A NaN on either side is the result.
constexpr auto kMaximum = loops(kAnyFloat + kAnyInteger, [](auto a, auto b) { return a < b || b != b ? b : a; });
constexpr auto kMinimum = loops(kAnyFloat + kAnyInteger, [](auto a, auto b) { return b < a || b != b ? b : a; });

Operand clipByValue(const ElementwiseCall& call) {
  const Operand x = call.arguments[0];
  const Operand clipped = call.apply("Maximum", {call.apply("Minimum", {x, call.arguments[2]}), call.arguments[1]});
  require(call.program.type(clipped) == call.program.type(x), "the bounds must broadcast to the shape of ",
          call.program.type(x));
  return clipped;
}

/// `op` of the two arguments, but 0 wherever argument `decisive` is 0, whatever the other is.
Operand zeroWhereZero(const ElementwiseCall& call, int decisive, std::string_view op, Operand a, Operand b) {
  const Operand zero = call.constant(0);
  return call.apply("SelectV2", {call.apply("Equal", {call.arguments[decisive], zero}), zero, call.apply(op, {a, b})});
}

Operand divideNoNan(const ElementwiseCall& call) {
  static constexpr auto kFloats = Overloads{2}.with(kFloat, divideNoNanFloats);
  if (call.program.dtype(call.arguments[0]) == kFloat)
    return call.apply(kFloats, {call.arguments[0], call.arguments[1]});
  return zeroWhereZero(call, 1, "RealDiv", call.arguments[0], call.arguments[1]);
}

Operand multiplyNoNan(const ElementwiseCall& call) {
  return zeroWhereZero(call, 1, "Mul", call.arguments[0], call.arguments[1]);
}

Operand xDivY(const ElementwiseCall& call) {
  return zeroWhereZero(call, 0, "RealDiv", call.arguments[0], call.arguments[1]);
}

Operand xLogY(const ElementwiseCall& call) {
  return zeroWhereZero(call, 0, "Mul", call.arguments[0], call.apply("Log", {call.arguments[1]}));
}

Operand xLog1pY(const ElementwiseCall& call) {
  return zeroWhereZero(call, 0, "Mul", call.arguments[0], call.apply("Log1p", {call.arguments[1]}));
}

// The gradient ops take the function's result and the incoming gradient.

Operand sigmoidGradient(const ElementwiseCall& call) {
  const Operand y = call.arguments[0];
  return call.apply("Mul", {call.apply("Mul", {call.arguments[1], y}), call.apply("Sub", {call.constant(1), y})});
}

Operand tanhGradient(const ElementwiseCall& call) {
  const Operand square = call.apply("Square", {call.arguments[0]});
  return call.apply("Mul", {call.arguments[1], call.apply("Sub", {call.constant(1), square})});
}

}  // namespace

ElementwiseTable binaryFunctions() {
  static constexpr ElementwiseOp kTable[] = {
      {"Add", kAdd},
      {"AddV2", kAdd},
      {"Sub", ringLoops([](auto a, auto b) { return a - b; }).with(kFloat, subtractFloats).with(kInt32, subtractInts)},
      {"Mul", ringLoops([](auto a, auto b) { return a * b; }).with(kFloat, multiplyFloats).with(kInt32, multiplyInts)},
      {"Div", kDivide},
      {"RealDiv", kDivide},
      {"TruncateDiv", kTruncateDivide},
      {"FloorDiv", kFloorDivide},
      {"Mod", kTruncateModulo},
      {"TruncateMod", kTruncateModulo},
      {"FloorMod", kFloorModulo},
      {"Pow", kPower},
      {"SquaredDifference", kSquaredDifference},
      {"Maximum", kMaximum.with(kFloat, maximumFloats).with(kInt32, maximumInts)},
      {"Minimum", kMinimum.with(kFloat, minimumFloats).with(kInt32, minimumInts)},
      {"ClipByValue", 3, clipByValue},
      {"Prelu",
       loops(kAnyFloat, [](double x, double slope) { return x < 0 ? slope * x : x; }).with(kFloat, preluFloats)},

      {"DivNoNan", 2, divideNoNan},
      {"MulNoNan", 2, multiplyNoNan},
      {"Xdivy", 2, xDivY},
      {"Xlogy", 2, xLogY},
      {"Xlog1py", 2, xLog1pY},

      {"Atan2", loops(kAnyFloat, [](double y, double x) { return std::atan2(y, x); })},
      {"Igamma", loops(kAnyFloat, [](double a, double x) { return lowerGamma(a, x); })},
      {"Igammac", loops(kAnyFloat, [](double a, double x) { return upperGamma(a, x); })},
      {"Complex", loops(kFloatTypes, [](auto real, auto imaginary) { return std::complex(real, imaginary); })},
      {"SigmoidGrad", 2, sigmoidGradient},
      {"TanhGrad", 2, tanhGradient},
  };
  return kTable;
}

}  // namespace sigrun::ops
