// Element-wise ops of one input.
#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/conversion.h"
#include "kernels/row_kernels.h"
#include "ops/math/elementwise.h"
#include "ops/math/special_functions.h"

namespace sigrun::ops {
namespace {

using enum DataType;
using namespace kernels;

constexpr auto kFloatOrComplex = kAnyFloat + kAnyComplex;
constexpr Types<Complex64, Complex128> kEachComplex;

template <double (*kFunction)(double)>
constexpr Overloads kRealFunction = loops(kAnyFloat, [](double x) { return kFunction(x); });

constexpr auto kNegate = [](auto x) { return -x; };
constexpr auto kSquare = [](auto x) { return x * x; };
constexpr auto kReciprocal = loops(kFloatOrComplex, [](auto x) { return 1.0 / x; }).with(kFloat, reciprocalFloats);
constexpr auto kRound = kRealFunction<std::rint>.with(kFloat, roundFloats);

constexpr auto kMagnitude =
    loops(kAnyComplex, [](Complex128 z) { return std::abs(z); }) | loops(Types<Complex64>{}, [](Complex128 z) {
      // The squares of floats cannot overflow as doubles, which is all that hypot() guards.
      const double square = z.real() * z.real() + z.imag() * z.imag();
      return static_cast<float>(std::isnan(square) ? std::abs(z) : std::sqrt(square));
    });

constexpr auto kSign =
    loops(kFloatTypes + kAnyInteger, []<typename T>(T x) -> T { return x > 0   ? 1
                                                                       : x < 0 ? -1
                                                                               : x; }) |
    loops(kAnyComplex, [](Complex128 z) { return z == 0.0 ? z : z / std::abs(z); });

Operand round(const ElementwiseCall& call) {
  const Operand x = call.arguments[0];
  return isInteger(call.program.dtype(x)) ? x : call.apply(kRound, {x});
}

Operand relu(const ElementwiseCall& call) { return call.apply("Maximum", {call.arguments[0], call.constant(0)}); }

Operand relu6(const ElementwiseCall& call) { return call.apply("Minimum", {relu(call), call.constant(6)}); }

Operand leakyRelu(const ElementwiseCall& call) {
  return call.apply("Prelu", {call.arguments[0], call.constant(call.attrs.number("alpha", 0.2F))});
}

/// Any activation of floats has been dealt with before this is asked.
Operand noActivation(const ElementwiseCall& call) {
  if (call.program.dtype(call.arguments[0]) != kFloat) failUnsupportedType(call.program.dtype(call.arguments[0]));
  return call.arguments[0];
}

Operand populationCount(const ElementwiseCall& call) {
  static constexpr auto kCount = wrappingLoop([](uint64_t x) -> uint64_t { return std::popcount(x); });
  static constexpr DataType kUnsignedByLog2Size[] = {kUint8, kUint16, kUint32, kUint64};
  const DataType dtype = call.program.dtype(call.arguments[0]);
  if (!isInteger(dtype)) failUnsupportedType(dtype);
  const Operand bits =
      call.program.convert(call.arguments[0], kUnsignedByLog2Size[std::countr_zero(elementSize(dtype))]);
  return call.program.convert(call.apply(kCount, {bits}), kUint8);
}

/// Zeroes the bits of the fraction that a narrower type has no room for, so that converting to it does not round.
template <typename T, typename Bits, int kFractionBits>
constexpr Overloads kTruncate = loops(Types<T>{}, [](T x) {
  constexpr Bits kKept = ~Bits{0} << (std::numeric_limits<T>::digits - 1 - kFractionBits);
  return std::isnan(x) ? x : std::bit_cast<T>(std::bit_cast<Bits>(x) & kKept);
});

Operand cast(const ElementwiseCall& call) {
  ProgramBuilder& program = call.program;
  const DataType saved = call.attrs.savedType("DstT");
  const DataType target = call.attrs.type("DstT");
  Operand x = call.arguments[0];
  if (call.attrs.flag("Truncate")) {
    const DataType source = program.dtype(x);
    requireSupported(source != kComplex128 || target != kComplex64, "Truncate is not supported for complex numbers");
    if (source == kDouble && target == kFloat) x = call.apply(kTruncate<double, uint64_t, 23>, {x});
    if (isFloating(source) && saved == kHalf) x = call.apply(kTruncate<double, uint64_t, 10>, {x});
    if (source == kFloat && saved == kBfloat16) x = call.apply(kTruncate<double, uint64_t, 7>, {x});
  }
  x = program.convert(x, target);
  return saved == target ? x : program.apply(saved == kHalf ? roundToHalf : roundToBfloat16, kFloat, {&x, 1});
}

double softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }
double softsign(double x) { return x / (1 + std::abs(x)); }
double elu(double x) { return x < 0 ? std::expm1(x) : x; }
double selu(double x) { return kSeluScale * (x < 0 ? kSeluAlpha * std::expm1(x) : x); }

/// e^z - 1, without cancellation near 0.
Complex128 complexExpm1(Complex128 z) {
  const double halfSine = std::sin(z.imag() / 2);
  return {std::expm1(z.real()) * std::cos(z.imag()) - 2 * halfSine * halfSine, std::exp(z.real()) * std::sin(z.imag())};
}

}  // namespace

ElementwiseTable unaryFunctions() {
  static constexpr ElementwiseOp kTable[] = {
      {"Cast", 1, cast},

      {"Abs", loops(kAnyFloat + Types<int64_t>{},
                    []<typename T>(T x) -> T {
                      if constexpr (std::is_integral_v<T>) return x < 0 ? -static_cast<uint64_t>(x) : x;
                      return std::abs(x);
                    })
                  .with(kFloat, absFloats)},
      {"Neg", (loops(kFloatOrComplex, kNegate) | wrappingLoop(kNegate)).with(kFloat, negateFloats)},
      {"Sign", kSign},
      {"Square", (loops(kFloatOrComplex, kSquare) | wrappingLoop(kSquare)).with(kFloat, squareFloats)},
      {"Sqrt", loops(kFloatOrComplex, [](auto x) { return std::sqrt(x); }).with(kFloat, sqrtFloats)},
      {"Rsqrt", loops(kFloatOrComplex, [](auto x) { return 1.0 / std::sqrt(x); }).with(kFloat, rsqrtFloats)},
      {"Reciprocal", kReciprocal},
      {"Inv", kReciprocal},
      {"Floor", kRealFunction<std::floor>.with(kFloat, floorFloats)},
      {"Ceil", kRealFunction<std::ceil>.with(kFloat, ceilFloats)},
      {"Rint", kRound},
      {"Round", 1, round},

      {"Exp", loops(kFloatOrComplex, [](auto x) { return std::exp(x); }).with(kFloat, expFloats)},
      {"Expm1", kRealFunction<std::expm1> | loops(kAnyComplex, [](Complex128 z) { return complexExpm1(z); })},
      {"Log", loops(kFloatOrComplex, [](auto x) { return std::log(x); }).with(kFloat, logFloats)},
      {"Log1p", kRealFunction<std::log1p>.with(kFloat, log1pFloats) |
                    loops(kAnyComplex, [](Complex128 z) { return std::log(1.0 + z); })},

      {"Sin", loops(kFloatOrComplex, [](auto x) { return std::sin(x); }).with(kFloat, sinFloats)},
      {"Cos", loops(kFloatOrComplex, [](auto x) { return std::cos(x); }).with(kFloat, cosFloats)},
      {"Tan", loops(kFloatOrComplex, [](auto x) { return std::tan(x); })},
      {"Asin", loops(kFloatOrComplex, [](auto x) { return std::asin(x); })},
      {"Acos", loops(kFloatOrComplex, [](auto x) { return std::acos(x); })},
      {"Atan", loops(kFloatOrComplex, [](auto x) { return std::atan(x); })},
      {"Sinh", loops(kFloatOrComplex, [](auto x) { return std::sinh(x); })},
      {"Cosh", loops(kFloatOrComplex, [](auto x) { return std::cosh(x); })},
      {"Tanh", loops(kFloatOrComplex, [](auto x) { return std::tanh(x); })},
      {"Asinh", loops(kFloatOrComplex, [](auto x) { return std::asinh(x); })},
      {"Acosh", loops(kFloatOrComplex, [](auto x) { return std::acosh(x); })},
      {"Atanh", loops(kFloatOrComplex, [](auto x) { return std::atanh(x); })},

      {"Erf", kRealFunction<std::erf>.with(kFloat, erfFloats)},
      {"Erfc", kRealFunction<std::erfc>},
      {"Erfinv", kRealFunction<inverseErf>},
      {"Ndtri", kRealFunction<inverseNormalCdf>},
      {"Lgamma", kRealFunction<logGamma>},
      {"Digamma", kRealFunction<digamma>},

      {"_Activation", 1, noActivation},
      {"Relu", 1, relu},
      {"Relu6", 1, relu6},
      {"LeakyRelu", 1, leakyRelu},
      {"Elu", kRealFunction<elu>},
      {"Selu", kRealFunction<selu>.with(kFloat, seluFloats)},
      {"Sigmoid", loops(kFloatOrComplex, [](auto x) { return 1.0 / (1.0 + std::exp(-x)); })},
      {"Softplus", kRealFunction<softplus>.with(kFloat, softplusFloats)},
      {"Softsign", kRealFunction<softsign>.with(kFloat, softsignFloats)},

      {"Real", loops(kEachComplex, [](auto z) { return z.real(); })},
      {"Imag", loops(kEachComplex, [](auto z) { return z.imag(); })},
      {"Angle", loops(kAnyComplex, [](Complex128 z) { return std::arg(z); })},
      {"ComplexAbs", kMagnitude},
      {"Conj", loops(kEachComplex, [](auto z) { return std::conj(z); })},

      {"IsNan", loops(kFloatTypes, [](auto x) { return std::isnan(x); })},
      {"IsInf", loops(kFloatTypes, [](auto x) { return std::isinf(x); })},
      {"IsFinite", loops(kFloatTypes, [](auto x) { return std::isfinite(x); })},
      {"LogicalNot", Overloads{1}.with(kBool, notBools)},
      {"Invert", wrappingLoop([](uint64_t x) { return ~x; })},
      {"PopulationCount", 1, populationCount},
  };
  return kTable;
}

}  // namespace sigrun::ops
