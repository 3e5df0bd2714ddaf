// A dot product sums within a lane, so the taps of one channel must lie side by side. For each row of the output and
// each slab of 16 channels, the rows under the window are interleaved into a strip, whose lanes hold a column of taps.
// An output is then one dot product per column of the window, whatever the stride and the dilation.
#include <algorithm>
#include <cstring>

#include "kernels/integer_convolution.h"
#include "kernels/integer_tile.h"
#include "kernels/parallel.h"
#include "kernels/scratch.h"

namespace sigrun::kernels {
namespace {

constexpr int kSlabChannels = 16;
/// One place in a strip has a lane for each channel of the slab.
constexpr int kSlabVectors = 4;

SIGRUN_INLINE v128_t zipLowBytes(v128_t a, v128_t b) {
  return wasm_i8x16_shuffle(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
}
SIGRUN_INLINE v128_t zipHighBytes(v128_t a, v128_t b) {
  return wasm_i8x16_shuffle(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
}

/// Fills `count` places of a strip from the 4 rows of a band, or for 16-bit lanes from its 2.
template <bool kOfBytes>
SIGRUN_INLINE void interleave(const uint8_t* const (&rows)[4], int pixelStride, int count, v128_t flip, v128_t* strip) {
  SIGRUN_NO_UNROLL
  for (int offset = 0; count > 0; --count, offset += pixelStride, strip = opaque(strip + kSlabVectors)) {
    const auto load = [&](int row) { return wasm_v128_xor(wasm_v128_load(rows[row] + offset), flip); };
    const v128_t first = load(0);
    const v128_t second = load(1);
    const v128_t low = zipLowBytes(first, second);
    const v128_t high = zipHighBytes(first, second);
    if constexpr (kOfBytes) {
      const v128_t third = load(2);
      const v128_t fourth = load(3);
      const v128_t laterLow = zipLowBytes(third, fourth);
      const v128_t laterHigh = zipHighBytes(third, fourth);
      strip[0] = wasm_i16x8_shuffle(low, laterLow, 0, 8, 1, 9, 2, 10, 3, 11);
      strip[1] = wasm_i16x8_shuffle(low, laterLow, 4, 12, 5, 13, 6, 14, 7, 15);
      strip[2] = wasm_i16x8_shuffle(high, laterHigh, 0, 8, 1, 9, 2, 10, 3, 11);
      strip[3] = wasm_i16x8_shuffle(high, laterHigh, 4, 12, 5, 13, 6, 14, 7, 15);
    } else {
      strip[0] = wasm_i16x8_extend_low_i8x16(low);
      strip[1] = wasm_i16x8_extend_high_i8x16(low);
      strip[2] = wasm_i16x8_extend_low_i8x16(high);
      strip[3] = wasm_i16x8_extend_high_i8x16(high);
    }
  }
}

/// The places in the strip of one band: enough for the padding, and for whole tiles.
int64_t stripLength(const WindowAxis& columns) {
  const int64_t lastOutput = partsOf(columns.output, kTilePixels) * kTilePixels - 1;
  return std::max<int64_t>(lastOutput * columns.stride + columns.extent(), columns.padBefore + columns.input);
}

}  // namespace

/// One thread's part of a run.
template <bool kOfBytes>
class ByteDepthwiseConvolution::Worker {
 public:
  Worker(const ByteDepthwiseConvolution& owner, v128_t* strips, uint8_t* paddingRow, int32_t* tapOffsets)
      : owner_(owner),
        shape_(owner.shape_),
        stripVectors_(static_cast<int>(stripLength(shape_.columns)) * kSlabVectors),
        taps_(owner.bands_ * shape_.columns.kernel),
        strips_(strips),
        paddingRow_(paddingRow),
        tapOffsets_(tapOffsets),
        rounding_(owner.result_) {
    const int32_t zeroPoint = owner.input_.zeroPoint + owner.inputShift_;
    std::fill_n(strips, owner.bands_ * stripVectors_,
                kOfBytes ? wasm_u8x16_splat(zeroPoint) : wasm_i16x8_splat(zeroPoint));
    std::memset(paddingRow, owner.input_.zeroPoint, shape_.columns.input * shape_.groups + kSlabChannels);
    for (int tap = 0; tap < taps_; ++tap) {
      const int band = tap / shape_.columns.kernel;
      tapOffsets[tap] = band * stripVectors_ + tap % shape_.columns.kernel * shape_.columns.dilation * kSlabVectors;
    }
  }

  void convolveRow(const uint8_t* image, int outputY, uint8_t* output) const {
    for (int channel = 0; channel < shape_.groups; channel += kSlabChannels) {
      fillStrips(image, outputY, channel);
      multiplyStrips(strips_, channel, output);
      if (channel + kTileChannels < shape_.groups) multiplyStrips(strips_ + 2, channel + kTileChannels, output);
    }
  }

 private:
  static constexpr int kBandRows = kOfBytes ? 4 : 2;

  [[gnu::noinline]] void fillStrips(const uint8_t* image, int outputY, int channel) const {
    const WindowAxis& columns = shape_.columns;
    for (int band = 0; band < owner_.bands_; ++band) {
      const uint8_t* rows[4] = {};
      SIGRUN_UNROLL
      for (int row = 0; row < kBandRows; ++row) {
        // Past the filter's last row the weights are 0, so that row does as well as any.
        const int y = shape_.rows.inputAt(outputY, std::min(band * kBandRows + row, shape_.rows.kernel - 1));
        rows[row] = (shape_.rows.isInside(y) ? image + y * columns.input * shape_.groups : paddingRow_) + channel;
      }
      interleave<kOfBytes>(rows, shape_.groups, columns.input, wasm_u8x16_splat(owner_.inputShift_),
                           strips_ + band * stripVectors_ + columns.padBefore * kSlabVectors);
    }
  }

  /// Computes 8 channels of a whole row.
  [[gnu::noinline]] void multiplyStrips(const v128_t* strips, int channel, uint8_t* output) const {
    const ChannelTerms& terms = owner_.terms_.data<ChannelTerms>()[channel / kTileChannels];
    const v128_t* const firstWeights = owner_.weights_.data<v128_t>() + channel / kTileChannels * taps_ * 2;
    const int pixelVectors = shape_.columns.stride * kSlabVectors;
    const Float4 roundingBias = hoisted(kRoundingBias);
    TilePlace<uint8_t> place{output + channel, shape_.groups, shape_.columns.output, shape_.groups - channel};
    for (; place.pixels > 0; place.pixels -= kTilePixels) {
      v128_t sums[kTilePixels][2];
      SIGRUN_UNROLL
      for (int index = 0; index < 2 * kTilePixels; ++index) {
        sums[index / 2][index % 2] = wasm_v128_load(terms.offsets + index % 2 * 4);
      }
      const v128_t* weights = firstWeights;
      SIGRUN_NO_UNROLL
      for (int tap = 0; tap < taps_; ++tap, weights = opaque(weights + 2)) {
        const v128_t* inputs = opaque(strips + tapOffsets_[tap]);
        SIGRUN_UNROLL
        for (int pixel = 0; pixel < kTilePixels; ++pixel, inputs = opaque(inputs + pixelVectors)) {
          sums[pixel][0] = addDotProducts<kOfBytes>(weights[0], inputs[0], sums[pixel][0]);
          sums[pixel][1] = addDotProducts<kOfBytes>(weights[1], inputs[1], sums[pixel][1]);
        }
      }
      storeTile(sums, terms, roundingBias, rounding_, place);
      strips += kTilePixels * pixelVectors;
      place.first += kTilePixels * place.pixelStride;
    }
  }

  const ByteDepthwiseConvolution& owner_;
  IntegerConvolutionShape shape_;
  int stripVectors_;
  int taps_;
  v128_t* strips_;
  const uint8_t* paddingRow_;
  /// From the place of an output in the first strip to those that it reads, in vectors.
  const int32_t* tapOffsets_;
  ByteRounding rounding_;
};

ByteDepthwiseConvolution::ByteDepthwiseConvolution(const IntegerConvolutionShape& shape, const Tensor& filter,
                                                   const FilterQuantization& quantization,
                                                   std::span<const int32_t> biases, const ByteFormat& input,
                                                   const ByteResult& result)
    : shape_(shape), input_(input), result_(result) {
  // Weights are stored less their zero point, which may take a ninth bit.
  const bool isSigned = filter.dtype() == DataType::kInt8;
  const IntegerDot dot = quantization.zeroPoint == (isSigned ? 0 : 128) ? fastestIntegerDot() : IntegerDot::kWords;
  const int bandRows = productsPerLane(dot);
  usesByteDot_ = dot != IntegerDot::kWords;
  inputShift_ = inputShift(dot, input);
  bands_ = static_cast<int>(partsOf(shape.rows.kernel, bandRows));
  const int width = shape.columns.kernel;
  const int64_t blocks = partsOf(shape.groups, kTileChannels);
  weights_ = Buffer(DataType::kInt32, blocks * bands_ * width * kTileChannels);
  terms_ = Buffer(DataType::kUint8, blocks * sizeof(ChannelTerms));
  for (const Buffer* buffer : {&weights_, &terms_}) std::memset(buffer->data(), 0, buffer->byteSize());

  const auto* bytes = reinterpret_cast<const uint8_t*>(filter.bytes());
  for (int channel = 0; channel < shape.groups; ++channel) {
    const int block = channel / kTileChannels;
    const int place = channel % kTileChannels;
    uint32_t sum = 0;
    for (int tap = 0; tap < shape.rows.kernel * width; ++tap) {
      const uint8_t byte = bytes[tap * shape.groups + channel];
      const int weight = (isSigned ? static_cast<int8_t>(byte) : byte) - quantization.zeroPoint;
      const int row = tap / width;
      const int lane = ((block * bands_ + row / bandRows) * width + tap % width) * kTileChannels + place;
      const int index = lane * bandRows + row % bandRows;
      if (usesByteDot_) {
        weights_.data<int8_t>()[index] = static_cast<int8_t>(weight);
      } else {
        weights_.data<int16_t>()[index] = static_cast<int16_t>(weight);
      }
      sum += weight;
    }
    ChannelTerms& terms = terms_.data<ChannelTerms>()[block];
    terms.offsets[place] = (biases.empty() ? 0 : biases[channel]) - (input.zeroPoint + inputShift_) * sum;
    terms.multipliers[place] = input.scale * quantization.scaleOf(channel) / result.format.scale;
  }
}

void ByteDepthwiseConvolution::run(const uint8_t* input, uint8_t* output) const {
  const int inputRowSize = shape_.columns.input * shape_.groups;
  const int64_t cost = shape_.multiplyAdds();
  Scratch scratch;
  const auto strips = scratch.reserve<v128_t>(bands_ * stripLength(shape_.columns) * kSlabVectors);
  const auto paddingRow = scratch.reserve<uint8_t>(int64_t{inputRowSize} + kSlabChannels);
  const auto tapOffsets = scratch.reserve<int32_t>(bands_ * shape_.columns.kernel);
  scratch.allocate(laneCount(cost));

  parallelFor(shape_.batch * shape_.rows.output, cost, [&](int64_t begin, int64_t end, int lane) {
    const auto convolveRows = [&]<bool kOfBytes>() {
      const Worker<kOfBytes> worker(*this, scratch.at(strips, lane), scratch.at(paddingRow, lane),
                                    scratch.at(tapOffsets, lane));
      for (int row = static_cast<int>(begin); row < end; ++row) {
        worker.convolveRow(input + row / shape_.rows.output * shape_.rows.input * inputRowSize,
                           row % shape_.rows.output, output + row * shape_.columns.output * shape_.groups);
      }
    };
    usesByteDot_ ? convolveRows.template operator()<kMayHaveByteDot>() : convolveRows.template operator()<false>();
  });
}

}  // namespace sigrun::kernels
