// The choice of the dot product, and the order of weights that follows from it.
#include <algorithm>
#include <cstring>

#include "kernels/integer_convolution.h"
#include "kernels/integer_tile.h"

namespace sigrun::kernels {
namespace {

/// The operands are past 7 bits, and their pairs of products past 16, where inexact engines saturate.
IntegerDot probeIntegerDot() {
  if (!kMayHaveByteDot) return IntegerDot::kWords;
  const volatile v128_t weights = wasm_u32x4_const(0x80808080, 0x7f7f7f7f, 0x80808080, 0x7f7f7f7f);
  const volatile v128_t inputs = wasm_u32x4_const(0x80808080, 0x80808080, 0xffffffff, 0xffffffff);
  const v128_t sums = addDotProducts<true>(weights, inputs, wasm_i32x4_splat(0));
  const auto sumsAre = [&](int first, int second) {
    const v128_t exact = wasm_i32x4_make(4 * -128 * first, 4 * 127 * first, 4 * -128 * second, 4 * 127 * second);
    return wasm_i32x4_all_true(wasm_i32x4_eq(sums, exact));
  };
  if (sumsAre(-128, -1)) return IntegerDot::kSignedBytes;
  return sumsAre(128, 255) ? IntegerDot::kUnsignedBytes : IntegerDot::kWords;
}

int32_t sumOfBytes(const uint8_t* bytes, int count, int stride, int32_t shift) {
  uint32_t sum = 0;
  if (stride == 1) {
    v128_t sums = wasm_i32x4_splat(0);
    for (; count >= 16; count -= 16, bytes += 16) {
      const v128_t values = wasm_v128_xor(wasm_v128_load(bytes), wasm_u8x16_splat(shift));
      sums = wasm_i32x4_add(sums, wasm_i32x4_extadd_pairwise_i16x8(wasm_i16x8_extadd_pairwise_i8x16(values)));
    }
    for (int lane = 0; lane < 4; ++lane) sum += sums[lane];
  }
  for (; count > 0; --count, bytes += stride) sum += static_cast<int8_t>(*bytes + shift);
  return static_cast<int32_t>(sum);
}

}  // namespace

IntegerDot fastestIntegerDot() {
  static const IntegerDot kDot = probeIntegerDot();
  return kDot;
}

// A block is a run of steps along the depth. In each, every channel has the weights that one lane multiplies.
template <typename Visit>
void PackedIntegerFilter::forEachRun(Visit visit) const {
  const int perLane = productsPerLane(fastestIntegerDot());
  const auto blocksPerGroup = static_cast<int>(partsOf(channels_, kTileChannels));
  for (int channel = 0; channel < groups_ * channels_; ++channel) {
    const int inGroup = channel % channels_;
    const int block = channel / channels_ * blocksPerGroup + inGroup / kTileChannels;
    int packed = block * blockSize_ + inGroup % kTileChannels * perLane;
    for (int start = 0; start < depth_; start += perLane, packed += kTileChannels * perLane) {
      const int count = std::min(perLane, depth_ - start);
      if (!isDepthFirst_) visit(channel * depth_ + start, packed, count);
      for (int k = 0; isDepthFirst_ && k < count; ++k)
        visit((start + k) * groups_ * channels_ + channel, packed + k, 1);
    }
  }
}

PackedIntegerFilter::PackedIntegerFilter(const Tensor& filter, const IntegerConvolutionShape& shape, bool isDepthFirst)
    : groups_(shape.groups),
      channels_(shape.outputChannels),
      depth_(shape.depth()),
      isDepthFirst_(isDepthFirst),
      shift_(filter.dtype() == DataType::kUint8 ? INT8_MIN : 0),
      sums_(DataType::kInt32, groups_ * channels_) {
  const int perLane = productsPerLane(fastestIntegerDot());
  const int64_t blockSize = partsOf(depth_, perLane) * perLane * kTileChannels;
  weights_ = Buffer(DataType::kInt8, groups_ * partsOf(channels_, kTileChannels) * blockSize);
  blockSize_ = static_cast<int>(blockSize);
  auto* packed = weights_.data<uint8_t>();
  std::memset(packed, 0, weights_.byteSize());

  const auto* plain = reinterpret_cast<const uint8_t*>(filter.bytes());
  const uint32_t flips = shift_ != 0 ? 0x80808080 : 0;
  forEachRun([=](int from, int to, int count) {
    uint32_t word = 0;
    std::memcpy(&word, plain + from, sizeof word);
    word ^= flips;
    if (count == 4) return static_cast<void>(std::memcpy(packed + to, &word, 4));
    for (; count > 0; --count, word >>= 8) packed[to++] = word;
  });
  const int channels = groups_ * channels_;
  for (int channel = 0; channel < channels; ++channel) {
    sums_.data<int32_t>()[channel] = isDepthFirst ? sumOfBytes(plain + channel, depth_, channels, shift_)
                                                  : sumOfBytes(plain + channel * depth_, depth_, 1, shift_);
  }
}

void PackedIntegerFilter::unpackInto(Tensor& plain) const {
  auto* bytes = reinterpret_cast<uint8_t*>(plain.mutableBytes());
  forEachRun([&](int to, int from, int count) {
    for (int k = 0; k < count; ++k) bytes[to + k] = weights_.data<uint8_t>()[from + k] - shift_;
  });
}

}  // namespace sigrun::kernels
