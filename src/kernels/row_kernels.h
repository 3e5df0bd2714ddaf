// The element-wise functions that have SIMD kernels, with TensorFlow's results for NaN and infinities.
#pragma once

#include <cstddef>

#include "kernels/row.h"

namespace sigrun::kernels {

// Of one float.
void activateRow(Row& row);
void absFloats(Row& row);
void negateFloats(Row& row);
void squareFloats(Row& row);
void sqrtFloats(Row& row);
void rsqrtFloats(Row& row);
void reciprocalFloats(Row& row);
void floorFloats(Row& row);
void ceilFloats(Row& row);
/// Halves go to the even neighbour.
void roundFloats(Row& row);
void expFloats(Row& row);
void logFloats(Row& row);
void log1pFloats(Row& row);
void erfFloats(Row& row);
void sinFloats(Row& row);
void cosFloats(Row& row);
void seluFloats(Row& row);
void softplusFloats(Row& row);
void softsignFloats(Row& row);

constexpr double kSeluScale = 1.0507009873554805;
constexpr double kSeluAlpha = 1.6732632423543772;

// Of two floats.
void addFloats(Row& row);
void subtractFloats(Row& row);
void multiplyFloats(Row& row);
void divideFloats(Row& row);
/// 0 where the divisor is.
void divideNoNanFloats(Row& row);
void squaredDifferenceFloats(Row& row);
void maximumFloats(Row& row);
void minimumFloats(Row& row);
void preluFloats(Row& row);
void powFloats(Row& row);

/// a * b + c, rounded twice, and held to the min and max of the row's activation.
void multiplyAddClampFloats(Row& row);

// Of two int32s. They wrap around.
void addInts(Row& row);
void subtractInts(Row& row);
void multiplyInts(Row& row);
void maximumInts(Row& row);
void minimumInts(Row& row);

// From two floats or two int32s to bool.
void lessFloats(Row& row);
void lessEqualFloats(Row& row);
void equalFloats(Row& row);
void notEqualFloats(Row& row);
void lessInts(Row& row);
void lessEqualInts(Row& row);
void equalInts(Row& row);
void notEqualInts(Row& row);

// Of bools.
void andBools(Row& row);
void orBools(Row& row);
void notBools(Row& row);

/// inputs[0] ? inputs[1] : inputs[2], for elements of 1, 2, 4, 8 or 16 bytes.
RowKernel selectKernel(size_t elementSize);
/// For elements of the same sizes.
RowKernel copyKernel(size_t elementSize);

}  // namespace sigrun::kernels
