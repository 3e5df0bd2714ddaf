// What the integer convolutions share: a dot product, and a tile of its sums that is scaled and stored as bytes.
#pragma once

#include <cstdint>

#include "kernels/byte_rounding.h"
#include "kernels/registers.h"

namespace sigrun::kernels {

/// The instruction that multiplies inputs with signed weights and adds the products within each 32-bit lane.
enum class IntegerDot {
  /// Two 16-bit numbers per lane. Every engine has it.
  kWords,
  /// Four bytes per lane, by relaxed SIMD, whose result for inputs past 7 bits is up to the engine. These two are the
  /// behaviours that are exact: Arm's SDOT, and VPDPBUSD of x86.
  kSignedBytes,
  kUnsignedBytes,
};

/// Probes the engine on the first call.
IntegerDot fastestIntegerDot();

constexpr int productsPerLane(IntegerDot dot) { return dot == IntegerDot::kWords ? 2 : 4; }

/// What `dot` needs added to the values of `format`. It is 0 or ±128, so flipping the top bit does it.
inline int32_t inputShift(IntegerDot dot, const ByteFormat& format) {
  return (dot == IntegerDot::kUnsignedBytes ? 0 : INT8_MIN) - format.lowest();
}

#ifdef __wasm_relaxed_simd__
constexpr bool kMayHaveByteDot = true;
#else
constexpr bool kMayHaveByteDot = false;
#endif

template <bool kOfBytes>
SIGRUN_INLINE v128_t addDotProducts(v128_t weights, v128_t inputs, v128_t sums) {
#ifdef __wasm_relaxed_simd__
  if constexpr (kOfBytes) return wasm_i32x4_relaxed_dot_i8x16_i7x16_add(weights, inputs, sums);
#endif
  return wasm_i32x4_add(sums, wasm_i32x4_dot_i16x8(weights, inputs));
}

// A tile has 4 pixels of 8 channels, in two vectors per pixel.
constexpr int kTilePixels = 4;
constexpr int kTileChannels = 8;

/// The numbers that turn the sums of a tile's channels into results.
struct ChannelTerms {
  int32_t offsets[kTileChannels];
  float multipliers[kTileChannels];
  /// For float results. Those for bytes are in `offsets`.
  float biases[kTileChannels];
};

/// Where a tile goes. Pixels and channels past the counts are not stored.
template <typename T>
struct TilePlace {
  T* first;
  int pixelStride;
  int pixels;
  int channels;
};

SIGRUN_INLINE void storeTile(const v128_t (&sums)[kTilePixels][2], const ChannelTerms& terms, Float4 roundingBias,
                             const ByteRounding& rounding, const TilePlace<uint8_t>& place) {
  const Float4 multipliers[] = {load4(terms.multipliers), load4(terms.multipliers + 4)};
  const auto scaled = [&](int pixel, int half) {
    return multiplyAdd(wasm_f32x4_convert_i32x4(sums[pixel][half]), multipliers[half], roundingBias);
  };
  const v128_t front = rounding.narrow(scaled(0, 0), scaled(0, 1), scaled(1, 0), scaled(1, 1));
  const v128_t back = rounding.narrow(scaled(2, 0), scaled(2, 1), scaled(3, 0), scaled(3, 1));
  if (place.channels < kTileChannels) [[unlikely]] {
    // Without a call, which would make V8 keep the loops' values on the stack.
    uint8_t bytes[kTilePixels][kTileChannels];
    wasm_v128_store(bytes[0], front);
    wasm_v128_store(bytes[2], back);
    SIGRUN_NO_UNROLL
    for (int index = 0; index < kTilePixels * kTileChannels; ++index) {
      const int pixel = index / kTileChannels;
      const int channel = index % kTileChannels;
      if (pixel < place.pixels && channel < place.channels) {
        place.first[pixel * place.pixelStride + channel] = bytes[pixel][channel];
      }
    }
    return;
  }
  wasm_v128_store64_lane(place.first, front, 0);
  if (place.pixels > 1) wasm_v128_store64_lane(place.first + place.pixelStride, front, 1);
  if (place.pixels > 2) wasm_v128_store64_lane(place.first + 2 * place.pixelStride, back, 0);
  if (place.pixels > 3) wasm_v128_store64_lane(place.first + 3 * place.pixelStride, back, 1);
}

constexpr int64_t partsOf(int64_t count, int64_t partSize) { return (count + partSize - 1) / partSize; }

}  // namespace sigrun::kernels
