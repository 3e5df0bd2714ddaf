#pragma once

#include <cstdint>

namespace sigrun::kernels {

/// How bytes stand for real numbers: scale * (byte - zeroPoint). The integer kernels take int8 and uint8 alike as
/// uint8_t, with this to tell them apart.
struct ByteFormat {
  bool isSigned = true;
  float scale = 1;
  int32_t zeroPoint = 0;

  int32_t lowest() const { return isSigned ? INT8_MIN : 0; }
  int32_t highest() const { return isSigned ? INT8_MAX : UINT8_MAX; }
};

/// The format of a result, and the values to which it is clamped. All three numbers are within the format's range.
struct ByteResult {
  ByteFormat format;
  int32_t min = format.lowest();
  int32_t max = format.highest();
};

}  // namespace sigrun::kernels
