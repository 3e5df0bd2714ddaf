// The scales and zero points of a quantised op's operands, as attributes. A node with a quantised output has its dtype
// as "out_type".
#pragma once

#include <cstdint>
#include <vector>

#include "graph/attributes.h"
#include "kernels/byte_format.h"

namespace sigrun::ops {

enum class QuantizedRole { kInput, kSecondInput, kFilter, kOutput };

void setQuantization(Attributes& attrs, QuantizedRole role, std::vector<float> scales, std::vector<int64_t> zeroPoints);

/// Both are empty for an operand that is not quantised.
const std::vector<float>& scalesIn(const Attributes& attrs, QuantizedRole role);
const std::vector<int64_t>& zeroPointsIn(const Attributes& attrs, QuantizedRole role);

/// The format of an operand, or of one of its channels. Fails unless it is int8 or uint8 with a zero point in range.
kernels::ByteFormat byteFormatIn(const Attributes& attrs, QuantizedRole role, DataType dtype, int channel = 0);
/// The output's format, clamped by the node's fused activation.
kernels::ByteResult byteResultIn(const Attributes& attrs);

inline const uint8_t* bytesOf(const Tensor& tensor) { return reinterpret_cast<const uint8_t*>(tensor.bytes()); }
inline uint8_t* mutableBytesOf(Tensor& tensor) { return reinterpret_cast<uint8_t*>(tensor.mutableBytes()); }

}  // namespace sigrun::ops
