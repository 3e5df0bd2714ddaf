#include "kernels/row_kernels.h"

#include <xnnpack/vbinary.h>
#include <xnnpack/vunary.h>

#include <bit>
#include <cmath>
#include <cstring>

#include "kernels/simd_math.h"

namespace sigrun::kernels {
namespace {

template <typename Params>
void runMicrokernel(Row& row, void (*microkernel)(size_t, const float*, float*, const Params*)) {
  const Params unused{};
  microkernel(row.count * sizeof(float), row.input<float>(0), row.outputAs<float>(), &unused);
}

template <typename Params>
void runMicrokernel(Row& row, void (*microkernel)(size_t, const float*, const float*, float*, const Params*)) {
  const Params unused{};
  microkernel(row.count * sizeof(float), row.input<float>(0), row.input<float>(1), row.outputAs<float>(), &unused);
}

template <typename Function>
SIGRUN_INLINE void mapUnary(Row& row, Function function) {
  mapFloats<2>(row.input<float>(0), row.outputAs<float>(), row.count, function);
}

/// For any lanes of 4 bytes.
template <typename Vector, typename Function>
SIGRUN_INLINE void mapBinary(Row& row, Function function) {
  const float* a = row.input<float>(0);
  const float* b = row.input<float>(1);
  writeRow(row.outputAs<float>(), static_cast<int>(row.count),
           [&](int i) { return Float4(function(Vector(load4(a + i)), Vector(load4(b + i)))); });
}

/// Writes `count` bytes, given the 16 that start at each offset. `bytesAt` is also told how many of them are needed.
template <typename BytesAt>
SIGRUN_INLINE void writeBools(Row& row, BytesAt bytesAt) {
  auto* output = row.outputAs<uint8_t>();
  const int count = static_cast<int>(row.count);
  int offset = 0;
#pragma clang loop unroll(disable)
  for (; offset <= count - 16; offset += 16) wasm_v128_store(output + offset, bytesAt(offset, 16));
  if (offset == count) return;
  uint8_t last[16];
  wasm_v128_store(last, bytesAt(offset, count - offset));
#pragma clang loop unroll(disable) vectorize(disable)
  for (int i = 0; i < count - offset; ++i) output[offset + i] = last[i] & 1;
}

template <typename Vector, typename Compare>
SIGRUN_INLINE void mapComparison(Row& row, Compare compare) {
  const float* a = row.input<float>(0);
  const float* b = row.input<float>(1);
  writeBools(row, [&](int offset, int needed) {
    const auto maskAt = [&](int lane) -> v128_t {
      return lane < needed ? compare(Vector(load4(a + offset + lane)), Vector(load4(b + offset + lane))) : Int4{};
    };
    return wasm_i8x16_neg(wasm_i8x16_narrow_i16x8(wasm_i16x8_narrow_i32x4(maskAt(0), maskAt(4)),
                                                  wasm_i16x8_narrow_i32x4(maskAt(8), maskAt(12))));
  });
}

template <typename Function>
SIGRUN_INLINE void mapBools(Row& row, Function function) {
  const auto* a = row.input<uint8_t>(0);
  const auto* b = row.input<uint8_t>(1);
  writeBools(row, [&](int offset, int /*needed*/) {
    return function(wasm_v128_load(a + offset), wasm_v128_load(b + offset));
  });
}

/// sin(x + quarterTurns * pi / 2), where `quarterTurns` is 0 or 1.
void shiftedSine(Row& row, float quarterTurns, double (*exact)(double)) {
  const Float4 halfTurns = splat(quarterTurns / 2);
  mapUnary(row, [&](Float4 x) {
    const Float4 shifted = multiplyAdd(x, hoisted(0.318309886F), halfTurns) + hoisted(0x1.8p23F);
    const Float4 multiple = halfTurns - (shifted - hoisted(0x1.8p23F));
    // Pi in parts whose products are exact for the arguments below the limit.
    Float4 r = multiplyAdd(multiple, hoisted(0x1.92p1F), x);
    r = multiplyAdd(multiple, hoisted(0x1.fbp-11F), r);
    r = multiplyAdd(multiple, hoisted(0x1.51p-21F), r);
    r = multiplyAdd(multiple, hoisted(0x1.0b4612p-33F), r);
    r = wasm_v128_xor(r, wasm_i32x4_shl(shifted, 31));
    const Float4 square = r * r;
    const Float4 series = polynomial(square, 2.60277238e-6F, -1.98083042e-4F, 8.33304971e-3F, -0.166666582F);
    return clamp(multiplyAdd(r * square, series, r), -1, 1);
  });

  constexpr float kLimit = 30'000;
  const float* input = row.input<float>(0);
  for (size_t start = 0; start < row.count; start += 4) {
    if (!wasm_v128_any_true(Float4(wasm_f32x4_abs(load4(input + start))) > hoisted(kLimit))) continue;
#pragma clang loop unroll(disable)
    for (size_t i = start; i < start + 4 && i < row.count; ++i) {
      if (std::abs(input[i]) > kLimit) row.outputAs<float>()[i] = static_cast<float>(exact(input[i]));
    }
  }
}

bool isUniform(const float* values, size_t count) {
  const Float4 first = loadSplat(values);
  Int4 differs{};
  size_t i = 0;
  for (; i + 4 <= count; i += 4) differs |= load4(values + i) != first;
  differs |= keepFirst(load4(values + i), static_cast<int>(count - i), first) != first;
  return !wasm_v128_any_true(differs);
}

template <size_t kSize>
void selectElements(Row& row) {
  struct Element {
    std::byte bytes[kSize];
  };
  const Row in = row;
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t i = 0; i < in.count; ++i) {
    in.outputAs<Element>()[i] = (in.input<bool>(0)[i] ? in.input<Element>(1) : in.input<Element>(2))[i];
  }
}

void selectLanes(Row& row) {
  const Row in = row;
  writeRow(in.outputAs<float>(), static_cast<int>(in.count), [&](int i) {
    const v128_t flags = wasm_u16x8_extend_low_u8x16(wasm_v128_load32_zero(in.input<bool>(0) + i));
    const Int4 mask = wasm_i32x4_neg(wasm_u32x4_extend_low_u16x8(flags));
    return select(mask, load4(in.input<float>(1) + i), load4(in.input<float>(2) + i));
  });
}

template <size_t kSize>
void copyElements(Row& row) {
  std::memcpy(row.output, row.inputs[0], row.count * kSize);
}

constexpr auto kLess = [](auto a, auto b) { return a < b; };
constexpr auto kLessEqual = [](auto a, auto b) { return a <= b; };
constexpr auto kEqual = [](auto a, auto b) { return a == b; };
constexpr auto kNotEqual = [](auto a, auto b) { return a != b; };

}  // namespace

void activateRow(Row& row) { activate(*row.activation, row.input<float>(0), row.outputAs<float>(), row.count); }
void absFloats(Row& row) { runMicrokernel(row, xnn_f32_vabs_ukernel__wasmsimd_u8); }
void negateFloats(Row& row) { runMicrokernel(row, xnn_f32_vneg_ukernel__wasmsimd_u8); }
void squareFloats(Row& row) { runMicrokernel(row, xnn_f32_vsqr_ukernel__wasmsimd_u8); }
void sqrtFloats(Row& row) { runMicrokernel(row, xnn_f32_vsqrt_ukernel__wasmsimd_sqrt_u8); }
void floorFloats(Row& row) { runMicrokernel(row, xnn_f32_vrndd_ukernel__wasmsimd_u8); }
void ceilFloats(Row& row) { runMicrokernel(row, xnn_f32_vrndu_ukernel__wasmsimd_u8); }
void roundFloats(Row& row) { runMicrokernel(row, xnn_f32_vrndne_ukernel__wasmsimd_u8); }
void expFloats(Row& row) { mapUnary(row, exp4); }
void logFloats(Row& row) { mapUnary(row, log4); }
void log1pFloats(Row& row) { mapUnary(row, log1p4); }
void erfFloats(Row& row) { mapUnary(row, erf4); }
void sinFloats(Row& row) { shiftedSine(row, 0, std::sin); }
void cosFloats(Row& row) { shiftedSine(row, 1, std::cos); }

void rsqrtFloats(Row& row) {
  mapUnary(row, [](Float4 x) { return hoisted(1) / Float4(wasm_f32x4_sqrt(x)); });
}

void reciprocalFloats(Row& row) {
  mapUnary(row, [](Float4 x) { return hoisted(1) / x; });
}

void seluFloats(Row& row) {
  mapUnary(row, [](Float4 x) {
    return multiplyAdd(expm1OfNegative(atMost(x, hoisted(0))), hoisted(kSeluScale * kSeluAlpha),
                       atLeast(x, hoisted(0)) * hoisted(kSeluScale));
  });
}

void softplusFloats(Row& row) {
  mapUnary(row, [](Float4 x) {
    // log(1 + u) = 2 atanh(u / (2 + u)), whose series is short for u <= 1.
    const Float4 u = boundedExp(-Float4(wasm_f32x4_abs(x)));
    const Float4 s = u / (u + hoisted(2));
    const Float4 significant = atLeast(s, hoisted(1e-6F));  // Keeps the square from being subnormal.
    const Float4 series =
        polynomial(significant * significant, 2.0F / 13, 2.0F / 11, 2.0F / 9, 2.0F / 7, 2.0F / 5, 2.0F / 3, 2.0F);
    return multiplyAdd(s, series, atLeast(x, hoisted(0)));
  });
}

void softsignFloats(Row& row) {
  mapUnary(row, [](Float4 x) { return x / (Float4(wasm_f32x4_abs(x)) + hoisted(1)); });
}

void addFloats(Row& row) { runMicrokernel(row, xnn_f32_vadd_ukernel__wasmsimd_u16); }
void subtractFloats(Row& row) { runMicrokernel(row, xnn_f32_vsub_ukernel__wasmsimd_u16); }
void multiplyFloats(Row& row) { runMicrokernel(row, xnn_f32_vmul_ukernel__wasmsimd_u16); }
void divideFloats(Row& row) { runMicrokernel(row, xnn_f32_vdiv_ukernel__wasmsimd_u16); }
void squaredDifferenceFloats(Row& row) { runMicrokernel(row, xnn_f32_vsqrdiff_ukernel__wasmsimd_u16); }
void maximumFloats(Row& row) { mapBinary<Float4>(row, maximum); }
void minimumFloats(Row& row) { mapBinary<Float4>(row, minimum); }
void preluFloats(Row& row) { mapBinary<Float4>(row, leakyRelu4); }

void divideNoNanFloats(Row& row) {
  mapBinary<Float4>(row, [](Float4 a, Float4 b) { return wasm_v128_and(a / b, b != hoisted(0)); });
}

void powFloats(Row& row) {
  // Networks raise to one small constant power.
  const float* exponents = row.input<float>(1);
  if (isUniform(exponents, row.count)) {
    const float exponent = exponents[0];
    if (exponent == 1) return copyElements<sizeof(float)>(row);
    if (exponent == 2) return squareFloats(row);
    if (exponent == 3) return mapUnary(row, [](Float4 x) { return x * x * x; });
    if (exponent == -1) return reciprocalFloats(row);
    if (std::abs(exponent) == 0.5F) {
      return mapUnary(row, [&](Float4 x) {
        // Unlike sqrt, pow ignores the signs of zero and infinity.
        const Float4 root = select(x == hoisted(-kInfinity), hoisted(kInfinity), wasm_f32x4_abs(wasm_f32x4_sqrt(x)));
        return exponent > 0 ? root : hoisted(1) / root;
      });
    }
  }
  for (size_t i = 0; i < row.count; ++i) row.outputAs<float>()[i] = std::pow(row.input<float>(0)[i], exponents[i]);
}

void multiplyAddClampFloats(Row& row) {
  const Row in = row;
  const Float4 min = splat(in.activation->min);
  const Float4 max = splat(in.activation->max);
  writeRow(in.outputAs<float>(), static_cast<int>(in.count), [&](int i) {
    const Float4 product = load4(in.input<float>(0) + i) * load4(in.input<float>(1) + i);
    return atMost(atLeast(product + load4(in.input<float>(2) + i), min), max);
  });
}

void addInts(Row& row) { mapBinary<Int4>(row, wasm_i32x4_add); }
void subtractInts(Row& row) { mapBinary<Int4>(row, wasm_i32x4_sub); }
void multiplyInts(Row& row) { mapBinary<Int4>(row, wasm_i32x4_mul); }
void maximumInts(Row& row) { mapBinary<Int4>(row, wasm_i32x4_max); }
void minimumInts(Row& row) { mapBinary<Int4>(row, wasm_i32x4_min); }

void lessFloats(Row& row) { mapComparison<Float4>(row, kLess); }
void lessEqualFloats(Row& row) { mapComparison<Float4>(row, kLessEqual); }
void equalFloats(Row& row) { mapComparison<Float4>(row, kEqual); }
void notEqualFloats(Row& row) { mapComparison<Float4>(row, kNotEqual); }
void lessInts(Row& row) { mapComparison<Int4>(row, kLess); }
void lessEqualInts(Row& row) { mapComparison<Int4>(row, kLessEqual); }
void equalInts(Row& row) { mapComparison<Int4>(row, kEqual); }
void notEqualInts(Row& row) { mapComparison<Int4>(row, kNotEqual); }

void andBools(Row& row) { mapBools(row, wasm_v128_and); }
void orBools(Row& row) { mapBools(row, wasm_v128_or); }

void notBools(Row& row) {
  const auto* input = row.input<uint8_t>(0);
  writeBools(row, [&](int offset, int /*needed*/) {
    return wasm_i8x16_neg(wasm_i8x16_eq(wasm_v128_load(input + offset), hoisted(0)));
  });
}

RowKernel selectKernel(size_t elementSize) {
  static constexpr RowKernel kByLog2Size[] = {selectElements<1>, selectElements<2>, selectLanes, selectElements<8>,
                                              selectElements<16>};
  return kByLog2Size[std::countr_zero(elementSize)];
}

RowKernel copyKernel(size_t elementSize) {
  static constexpr RowKernel kByLog2Size[] = {copyElements<1>, copyElements<2>, copyElements<4>, copyElements<8>,
                                              copyElements<16>};
  return kByLog2Size[std::countr_zero(elementSize)];
}

}  // namespace sigrun::kernels
