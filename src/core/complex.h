// The element types of complex tensors.
#pragma once

#include <complex>

#include "core/data_type.h"

namespace sigrun {

using Complex64 = std::complex<float>;
using Complex128 = std::complex<double>;

template <>
inline constexpr DataType kDataTypeOf<Complex64> = DataType::kComplex64;
template <>
inline constexpr DataType kDataTypeOf<Complex128> = DataType::kComplex128;

}  // namespace sigrun
