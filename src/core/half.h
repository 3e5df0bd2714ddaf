// The 16-bit floats that files store. Tensors hold them as float.
#pragma once

#include <bit>
#include <cstdint>

namespace sigrun {

/// Without branches, so that loops over it are vectorised.
inline float floatFromHalf(uint16_t half) {
  const uint32_t magnitude = half & 0x7fffU;
  const uint32_t normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 224U << 23 : 112U << 23);
  const auto subnormal = std::bit_cast<uint32_t>(static_cast<float>(static_cast<int32_t>(magnitude)) * 0x1p-24F);
  return std::bit_cast<float>((magnitude < 0x400 ? subnormal : normal) | (half & 0x8000U) << 16);
}

inline float floatFromBfloat16(uint16_t bits) { return std::bit_cast<float>(static_cast<uint32_t>(bits) << 16); }

}  // namespace sigrun
