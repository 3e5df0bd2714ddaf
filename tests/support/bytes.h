// Quantised bytes for the tests of the integer kernels.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kernels/byte_format.h"
#include "support/random.h"

namespace sigrun::testing {

inline kernels::ByteFormat randomFormat(Random& random) {
  kernels::ByteFormat format{random.flag(), random.real(0.01F, 0.1F)};
  format.zeroPoint = random.integer(format.lowest(), format.highest());
  return format;
}

inline kernels::ByteResult randomResult(Random& random) {
  const kernels::ByteFormat format = randomFormat(random);
  if (random.flag()) return {format};
  return {format, random.integer(format.lowest(), format.zeroPoint),
          random.integer(format.zeroPoint, format.highest())};
}

/// Many are at the ends of the range, where products saturate on some processors.
inline Tensor randomBytes(Random& random, const kernels::ByteFormat& format, int count) {
  Tensor tensor(format.isSigned ? DataType::kInt8 : DataType::kUint8, {count});
  for (int index = 0; index < count; ++index) {
    tensor.mutableBytes()[index] =
        static_cast<std::byte>(std::clamp(random.integer(-50, 305), 0, UINT8_MAX) + format.lowest());
  }
  return tensor;
}

inline int byteAt(const Tensor& tensor, int index) {
  return tensor.dtype() == DataType::kInt8 ? tensor.data<int8_t>()[index] : tensor.data<uint8_t>()[index];
}

/// Whether `stored` is the step nearest to `real`, give or take the rounding of floats.
inline bool isNearestStep(int stored, double real, const kernels::ByteResult& result) {
  const double exact = std::clamp<double>(real / result.format.scale + result.format.zeroPoint, result.min, result.max);
  return std::abs(stored - exact) <= 0.501;
}

}  // namespace sigrun::testing
