#include "kernels/conversion.h"

#include <bit>
#include <cmath>
#include <cstdint>

#include "core/error.h"
#include "kernels/row_kernels.h"
#include "kernels/simd_math.h"

namespace sigrun::kernels {
namespace {

using enum DataType;

/// `kParts` is 2 between complex numbers.
template <typename From, typename To, int kParts = 1>
void castEach(Row& row) {
  const From* __restrict input = row.input<From>(0);
  To* __restrict output = row.outputAs<To>();
  const size_t count = row.count * kParts;
#pragma clang loop unroll(disable) interleave(disable)
  for (size_t i = 0; i < count; ++i) output[i] = static_cast<To>(input[i]);
}

/// For the rare conversions, where SIMD is not worth its size.
template <typename From, typename To, typename Function>
void mapEach(Row& row, Function function) {
  const Row in = row;
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t i = 0; i < in.count; ++i) in.outputAs<To>()[i] = function(in.input<From>(0)[i]);
}

void floatToInt32(Row& row) {
  mapFloats<2>(row.input<float>(0), row.outputAs<float>(), row.count, [](Float4 x) {
    const Float4 lowest = hoisted(std::bit_cast<float>(INT32_MIN));
    return select(x < hoisted(0x1p31F), wasm_i32x4_trunc_sat_f32x4(x), lowest);
  });
}

int64_t truncated(double x) { return std::abs(x) < 0x1p63 ? static_cast<int64_t>(x) : INT64_MIN; }

void doubleToInt32(Row& row) {
  mapEach<double, int32_t>(row, [](double x) { return std::abs(x) < 0x1p31 ? static_cast<int32_t>(x) : INT32_MIN; });
}

void doubleToInt64(Row& row) { mapEach<double, int64_t>(row, truncated); }

void doubleToUint64(Row& row) {
  mapEach<double, int64_t>(row,
                           [](double x) { return x >= 0x1p63 ? truncated(x - 0x1p63) ^ INT64_MIN : truncated(x); });
}

struct ComplexParts {
  double real;
  double imaginary;
};

void doubleToComplex(Row& row) {
  mapEach<double, ComplexParts>(row, [](double x) { return ComplexParts{x, 0}; });
}

void complexToDouble(Row& row) {
  mapEach<ComplexParts, double>(row, [](ComplexParts z) { return z.real; });
}

struct DirectConversion {
  DataType from;
  DataType to;
  RowKernel kernel;
};

constexpr DirectConversion kDirectConversions[] = {
    {kBool, kInt32, castEach<uint8_t, int32_t>},
    {kUint8, kInt32, castEach<uint8_t, int32_t>},
    {kInt8, kInt32, castEach<int8_t, int32_t>},
    {kUint16, kInt32, castEach<uint16_t, int32_t>},
    {kInt16, kInt32, castEach<int16_t, int32_t>},
    {kUint32, kInt64, castEach<uint32_t, int64_t>},
    {kInt32, kBool, castEach<int32_t, bool>},
    {kInt32, kUint8, castEach<int32_t, uint8_t>},
    {kInt32, kInt8, castEach<int32_t, uint8_t>},
    {kInt32, kUint16, castEach<int32_t, uint16_t>},
    {kInt32, kInt16, castEach<int32_t, uint16_t>},
    {kInt32, kInt64, castEach<int32_t, int64_t>},
    {kInt32, kFloat, castEach<int32_t, float>},
    {kInt64, kBool, castEach<int64_t, bool>},
    {kInt64, kInt32, castEach<int64_t, int32_t>},
    {kInt64, kUint32, castEach<int64_t, int32_t>},
    {kInt64, kFloat, castEach<int64_t, float>},
    {kInt64, kDouble, castEach<int64_t, double>},
    {kUint64, kFloat, castEach<uint64_t, float>},
    {kUint64, kDouble, castEach<uint64_t, double>},
    {kFloat, kBool, castEach<float, bool>},
    {kFloat, kInt32, floatToInt32},
    {kFloat, kDouble, castEach<float, double>},
    {kDouble, kBool, castEach<double, bool>},
    {kDouble, kInt32, doubleToInt32},
    {kDouble, kInt64, doubleToInt64},
    {kDouble, kUint64, doubleToUint64},
    {kDouble, kFloat, castEach<double, float>},
    {kDouble, kComplex128, doubleToComplex},
    {kComplex64, kComplex128, castEach<float, double, 2>},
    {kComplex128, kComplex64, castEach<double, float, 2>},
    {kComplex128, kDouble, complexToDouble},
};

/// Where to go from `from` when there is no kernel straight to `to`.
DataType stopover(DataType from, DataType to) {
  const bool isToNarrowInteger = isInteger(to) && elementSize(to) < 4;
  switch (from) {
    case kInt32:
    case kUint32: return kInt64;
    case kInt64: return isToNarrowInteger ? kInt32 : kDouble;
    case kUint64: return isComplex(to) ? kDouble : kInt64;
    case kFloat: return isToNarrowInteger ? kInt32 : kDouble;
    case kDouble: return isToNarrowInteger ? kInt32 : isComplex(to) ? kComplex128 : kInt64;
    case kComplex64: return kComplex128;
    case kComplex128: return kDouble;
    default: return kInt32;
  }
}

RowKernel directKernel(DataType from, DataType to) {
  if (isInteger(from) && isInteger(to) && elementSize(from) == elementSize(to)) return copyKernel(elementSize(to));
  for (const DirectConversion& conversion : kDirectConversions) {
    if (conversion.from == from && conversion.to == to) return conversion.kernel;
  }
  return nullptr;
}

bool isConvertible(DataType dtype) {
  return isInteger(dtype) || isFloating(dtype) || isComplex(dtype) || dtype == kBool;
}

/// Rounds to nearest, ties to even. A finite float or infinity is expected.
float withoutLowBits(float x, int dropped) {
  const auto bits = std::bit_cast<uint32_t>(x);
  const uint32_t unit = 1U << dropped;
  return std::bit_cast<float>((bits + unit / 2 - 1 + (bits >> dropped & 1)) & ~(unit - 1));
}

}  // namespace

ConversionStep firstConversionStep(DataType from, DataType to) {
  requireSupported(isConvertible(from) && isConvertible(to), "cannot convert ", from, " to ", to);
  if (const RowKernel kernel = directKernel(from, to)) return {to, kernel};
  const DataType next = stopover(from, to);
  return {next, directKernel(from, next)};
}

Tensor converted(Tensor tensor, DataType to) {
  while (tensor.dtype() != to) {
    const ConversionStep step = firstConversionStep(tensor.dtype(), to);
    Tensor result(step.result, tensor.shape());
    Row row{static_cast<size_t>(tensor.size()), {tensor.bytes()}, result.mutableBytes()};
    if (row.count != 0) step.kernel(row);
    tensor = std::move(result);
  }
  return tensor;
}

void convertInto(const Tensor& from, Tensor& to) { copyElements(converted(from, to.dtype()), 0, to, 0, to.size()); }

void roundToHalf(Row& row) {
  mapEach<float, float>(row, [](float x) {
    constexpr float kSmallestNormal = 0x1p-14F;
    constexpr float kHalfwayPastLargest = 65520;
    if (std::abs(x) < kSmallestNormal) return std::rint(x * 0x1p24F) * 0x1p-24F;
    return std::abs(x) < kHalfwayPastLargest ? withoutLowBits(x, 13) : x * kInfinity;
  });
}

void roundToBfloat16(Row& row) {
  mapEach<float, float>(row, [](float x) { return std::isnan(x) ? x : withoutLowBits(x, 16); });
}

}  // namespace sigrun::kernels
