// Sigmoid and tanh in 16-bit fixed point, with the roundings of TFLite's (which are gemmlowp's).
#pragma once

#include <cstdint>

namespace sigrun::kernels {

constexpr int kMostIntegerBits = 6;

/// In place, and over up to 7 more elements than `count`. An input has 0 to kMostIntegerBits bits before the point,
/// besides its sign. A result has none.
void fixedPointSigmoid(int16_t* values, int count, int integerBits);
void fixedPointTanh(int16_t* values, int count, int integerBits);

}  // namespace sigrun::kernels
