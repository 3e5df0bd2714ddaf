// A dot product sums within a lane, so the taps of one channel must lie side by side. For a few rows of the output and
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
  Worker(const ByteDepthwiseConvolution& owner, v128_t* strips, uint8_t* paddingRow)
      : owner_(owner),
        shape_(owner.shape_),
        stripVectors_(static_cast<int>(stripLength(shape_.columns)) * kSlabVectors),
        taps_(owner.bands_ * shape_.columns.kernel),
        strips_(strips),
        paddingRow_(paddingRow),
        rounding_(owner.result_) {
    const int32_t zeroPoint = owner.input_.zeroPoint + owner.inputShift_;
    std::fill_n(strips, owner.bands_ * stripVectors_,
                kOfBytes ? wasm_u8x16_splat(zeroPoint) : wasm_i16x8_splat(zeroPoint));
    std::memset(paddingRow, owner.input_.zeroPoint, shape_.columns.input * shape_.groups + kSlabChannels);
  }

  /// Computes the rows of one pass, from `outputY` on.
  void convolveRows(const uint8_t* image, int outputY, uint8_t* output) const {
    const int rows = std::min(owner_.rowsPerPass_, shape_.rows.output - outputY);
    const Multiply multiply = chooseMultiply();
    for (int slab = 0; slab < shape_.groups; slab += kSlabChannels) {
      fillStrips(image, outputY, slab);
      for (int channel = slab; channel < std::min(slab + kSlabChannels, shape_.groups); channel += kTileChannels) {
        const int block = channel / kTileChannels;
        for (int row = 0; row < rows; ++row) {
          (this->*multiply)(strips_ + block % 2 * 2,
                            owner_.weights_.data<v128_t>() + (block * owner_.rowsPerPass_ + row) * taps_ * 2,
                            owner_.terms_.data<ChannelTerms>()[block],
                            output + row * shape_.columns.output * shape_.groups + channel, shape_.groups - channel);
        }
      }
    }
  }

 private:
  static constexpr int kBandRows = kOfBytes ? 4 : 2;
  using Multiply = void (Worker::*)(const v128_t*, const v128_t*, const ChannelTerms&, uint8_t*, int) const;

  Multiply chooseMultiply() const {
    const WindowAxis& columns = shape_.columns;
    if (columns.dilation == 1 && columns.stride == 1 && columns.kernel == 3) return &Worker::multiplyStrips<3, 1>;
    if (columns.dilation == 1 && columns.stride == 2 && columns.kernel == 3) return &Worker::multiplyStrips<3, 2>;
    if (columns.dilation == 1 && columns.stride == 1 && columns.kernel == 5) return &Worker::multiplyStrips<5, 1>;
    return &Worker::multiplyStrips<0, 0>;
  }

  [[gnu::noinline]] void fillStrips(const uint8_t* image, int outputY, int channel) const {
    const WindowAxis& columns = shape_.columns;
    for (int band = 0; band < owner_.bands_; ++band) {
      const uint8_t* rows[4] = {};
      SIGRUN_UNROLL
      for (int row = 0; row < kBandRows; ++row) {
        const int64_t y = shape_.rows.inputAt(outputY, 0) + int64_t{band * kBandRows + row} * shape_.rows.dilation;
        const bool isInside = y >= 0 && y < shape_.rows.input;
        rows[row] = (isInside ? image + y * columns.input * shape_.groups : paddingRow_) + channel;
      }
      interleave<kOfBytes>(rows, shape_.groups, columns.input, wasm_u8x16_splat(owner_.inputShift_),
                           strips_ + band * stripVectors_ + columns.padBefore * kSlabVectors);
    }
  }

  /// Adds kColumns adjacent columns of the window to a tile. Neighbouring pixels then share their loads.
  template <int kColumns>
  SIGRUN_INLINE static void accumulate(const v128_t* inputs, int stride, const v128_t* weights,
                                       v128_t (&sums)[kTilePixels][2]) {
    SIGRUN_UNROLL
    for (int index = 0; index < 2 * kColumns * kTilePixels; ++index) {
      const int half = index / (kColumns * kTilePixels);
      const int column = index / kTilePixels % kColumns;
      const int pixel = index % kTilePixels;
      sums[pixel][half] = addDotProducts<kOfBytes>(
          weights[2 * column + half], inputs[(pixel * stride + column) * kSlabVectors + half], sums[pixel][half]);
    }
  }

  /// Computes 8 channels of a whole row. With kWidth and kStride 0 the window may be any.
  template <int kWidth, int kStride>
  void multiplyStrips(const v128_t* strips, const v128_t* firstWeights, const ChannelTerms& terms, uint8_t* output,
                      int channels) const {
    const int stride = kWidth != 0 ? kStride : shape_.columns.stride;
    const Float4 roundingBias = hoisted(kRoundingBias);
    TilePlace<uint8_t> place{output, shape_.groups, shape_.columns.output, channels};
    for (; place.pixels > 0; place.pixels -= kTilePixels) {
      v128_t sums[kTilePixels][2];
      SIGRUN_UNROLL
      for (int index = 0; index < 2 * kTilePixels; ++index) {
        sums[index / 2][index % 2] = wasm_v128_load(terms.offsets + index % 2 * 4);
      }
      const v128_t* weights = opaque(firstWeights);
      const v128_t* band = opaque(strips);
      int bandsLeft = owner_.bands_;
      SIGRUN_NO_UNROLL
      do {
        if constexpr (kWidth != 0) {
          accumulate<kWidth>(band, kStride, weights, sums);
          weights = opaque(weights + 2 * kWidth);
        } else {
          SIGRUN_NO_UNROLL
          for (int column = 0; column < shape_.columns.kernel; ++column, weights = opaque(weights + 2)) {
            accumulate<1>(band + column * shape_.columns.dilation * kSlabVectors, stride, weights, sums);
          }
        }
        band = opaque(band + stripVectors_);
      } while (--bandsLeft > 0);
      storeTile(sums, terms, roundingBias, rounding_, place);
      strips += kTilePixels * stride * kSlabVectors;
      place.first += kTilePixels * place.pixelStride;
    }
  }

  const ByteDepthwiseConvolution& owner_;
  IntegerConvolutionShape shape_;
  int stripVectors_;
  int taps_;
  v128_t* strips_;
  const uint8_t* paddingRow_;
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
  const int spareRows = bands_ * bandRows - shape.rows.kernel;
  rowsPerPass_ = shape.rows.dilation == 1 ? spareRows / shape.rows.stride + 1 : 1;
  const int width = shape.columns.kernel;
  const int64_t blocks = partsOf(shape.groups, kTileChannels);
  weights_ = Buffer(DataType::kInt32, blocks * rowsPerPass_ * bands_ * width * kTileChannels);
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
      for (int outputRow = 0; outputRow < rowsPerPass_; ++outputRow) {
        const int row = outputRow * shape.rows.stride + tap / width;
        const int band = (block * rowsPerPass_ + outputRow) * bands_ + row / bandRows;
        const int index = ((band * width + tap % width) * kTileChannels + place) * bandRows + row % bandRows;
        if (usesByteDot_) {
          weights_.data<int8_t>()[index] = static_cast<int8_t>(weight);
        } else {
          weights_.data<int16_t>()[index] = static_cast<int16_t>(weight);
        }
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
  scratch.allocate(laneCount(cost));

  const auto passes = static_cast<int>(partsOf(shape_.rows.output, rowsPerPass_));
  parallelFor(shape_.batch * passes, cost, [&](int64_t begin, int64_t end, int lane) {
    const auto convolveRows = [&]<bool kOfBytes>() {
      const Worker<kOfBytes> worker(*this, scratch.at(strips, lane), scratch.at(paddingRow, lane));
      for (int pass = static_cast<int>(begin); pass < end; ++pass) {
        const int image = pass / passes;
        const int y = pass % passes * rowsPerPass_;
        worker.convolveRows(input + image * shape_.rows.input * inputRowSize, y,
                            output + (image * shape_.rows.output + y) * shape_.columns.output * shape_.groups);
      }
    };
    if (usesByteDot_) return convolveRows.template operator()<kMayHaveByteDot>();
    convolveRows.template operator()<false>();
  });
}

}  // namespace sigrun::kernels
