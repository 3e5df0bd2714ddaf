// A block of pixels at a time: their patches are laid out as the dot product wants them, once, and then multiplied with
// each block of the filter.
//
// With a and w for inputs and weights as the dot product sees them, and za and zw for their zero points, a result is
//   sum((a - za) * (w - zw)) = sum(a * w) - za * sum(w) - zw * sum(a - za).
// The second term belongs to the channel. The third belongs to the pixel, and is 0 for all but uint8 filters.
#include "kernels/integer_convolution.h"

#include <algorithm>
#include <cstring>

#include "kernels/byte_elementwise.h"
#include "kernels/integer_tile.h"
#include "kernels/parallel.h"
#include "kernels/scratch.h"

namespace sigrun::kernels {
namespace {

constexpr int kVectorBytes = 16;
/// The laid-out patches of a block stay in the first-level cache.
constexpr int kPanelBytes = 16 * 1024;
constexpr int kMostBlockPixels = 64;
/// How many of these multiply-adds take as long as one of floats.
constexpr int kSpeedOverFloat = 2;

/// The operands of one run.
struct Job {
  const IntegerConvolutionShape& shape;
  const PackedIntegerFilter& filter;
  int32_t filterZeroPoint;
  const ChannelTerms* terms;
  const uint8_t* input;
  std::span<const ByteFormat> formats;
};

/// The patches of a block of pixels. Each tile has a vector per step along the depth, with a lane per pixel.
struct Panel {
  const v128_t* vectors;
  int vectorsPerTile;
  int steps;
  int pixels;
  /// Whether the filter has a zero point, and so `pixelOffsets` is filled.
  bool hasPixelOffsets;
  int32_t pixelOffsets[kMostBlockPixels];
  /// With zero points as the dot product sees them.
  ByteFormat formats[kMostBlockPixels];
};

/// Copies `count` runs of `size` bytes, and up to 15 bytes past each.
SIGRUN_INLINE void copyRuns(const uint8_t* from, int fromStride, uint8_t* to, int toStride, int size, int count) {
  SIGRUN_NO_UNROLL
  for (; count > 0; --count, from += fromStride, to += toStride) {
    wasm_v128_store(to, wasm_v128_load(from));
    SIGRUN_NO_UNROLL
    for (int start = kVectorBytes; start < size; start += kVectorBytes) {
      wasm_v128_store(to + start, wasm_v128_load(from + start));
    }
  }
}

/// With room for what copyRuns() writes past a patch.
int patchStride(const IntegerConvolutionShape& shape) { return shape.depth() + kVectorBytes; }

/// Copies the patches of the outputs [firstX, endX) of one row. `padding` is a pixel of zero points.
[[gnu::noinline]] void copyPatches(const IntegerConvolutionShape& shape, const uint8_t* image, int outputY, int firstX,
                                   int endX, const uint8_t* padding, uint8_t* patches) {
  const WindowAxis columns = shape.columns;
  const int channels = shape.inputChannels;
  const int pixelStride = shape.groups * channels;
  const int stride = patchStride(shape);
  // The outputs for which a row of the window is in one piece in the image.
  int firstWhole = columns.kernel == 1 || (columns.dilation == 1 && shape.groups == 1) ? firstX : endX;
  while (firstWhole < endX && columns.inputAt(firstWhole, 0) < 0) ++firstWhole;
  int endWhole = endX;
  while (endWhole > firstWhole && columns.inputAt(endWhole - 1, columns.kernel - 1) >= columns.input) --endWhole;

  for (int tapY = 0; tapY < shape.rows.kernel; ++tapY, patches += columns.kernel * channels) {
    const int y = shape.rows.inputAt(outputY, tapY);
    const uint8_t* row = shape.rows.isInside(y) ? image + y * columns.input * pixelStride : nullptr;
    for (int outputX = firstX; outputX < endX;) {
      uint8_t* to = patches + (outputX - firstX) * stride;
      if (row != nullptr && outputX >= firstWhole && outputX < endWhole) {
        copyRuns(row + columns.inputAt(outputX, 0) * pixelStride, std::min(columns.stride, columns.input) * pixelStride,
                 to, stride, columns.kernel * channels, endWhole - outputX);
        outputX = endWhole;
        continue;
      }
      for (int tapX = 0; tapX < columns.kernel; ++tapX, to += channels) {
        const int x = columns.inputAt(outputX, tapX);
        copyRuns(row != nullptr && columns.isInside(x) ? row + x * pixelStride : padding, 0, to, 0, channels, 1);
      }
      ++outputX;
    }
  }
}

/// Lays out the patches of one tile, and up to 15 bytes past each, for which the weights are 0.
template <bool kOfBytes>
void layOutTile(const uint8_t* const* patches, int depth, v128_t flip, v128_t* vectors) {
  const uint8_t* const sources[] = {patches[0], patches[1], patches[2], patches[3]};
  SIGRUN_NO_UNROLL
  for (int start = 0; start < depth; start += kOfBytes ? 16 : 8, vectors = opaque(vectors + kTilePixels)) {
    Float4 lanes[kTilePixels];
    SIGRUN_UNROLL
    for (int pixel = 0; pixel < kTilePixels; ++pixel) {
      const v128_t bytes = wasm_v128_xor(wasm_v128_load(sources[pixel] + start), flip);
      lanes[pixel] = kOfBytes ? bytes : wasm_i16x8_extend_low_i8x16(bytes);
    }
    transpose4x4(lanes);
    SIGRUN_UNROLL
    for (int step = 0; step < 4; ++step) vectors[step] = lanes[step];
  }
}

/// sum(a - za)
uint32_t sumOfSteps(const uint8_t* patch, int depth, const ByteFormat& format) {
  const v128_t toUnsigned = wasm_u8x16_splat(-format.lowest());
  v128_t sums = wasm_i32x4_splat(0);
  int start = 0;
  for (; start + kVectorBytes <= depth; start += kVectorBytes) {
    const v128_t bytes = wasm_v128_xor(wasm_v128_load(patch + start), toUnsigned);
    sums = wasm_i32x4_add(sums, wasm_i32x4_extadd_pairwise_i16x8(wasm_u16x8_extadd_pairwise_u8x16(bytes)));
  }
  uint32_t sum = 0;
  for (int lane = 0; lane < 4; ++lane) sum += sums[lane];
  for (; start < depth; ++start) sum += static_cast<uint8_t>(patch[start] - format.lowest());
  return sum - static_cast<uint32_t>(depth) * (format.zeroPoint - format.lowest());
}

/// Fills `panel` with its pixels of one group, from `firstPixel` on. `room` holds one patch more than the panel.
template <bool kOfBytes>
[[gnu::noinline]] void fillPanel(const Job& job, int group, int firstPixel, bool needsFormats, uint8_t* room,
                                 v128_t* vectors, Panel& panel) {
  const IntegerConvolutionShape shape = job.shape;
  const int depth = shape.depth();
  const int pixelStride = shape.groups * shape.inputChannels;
  const int32_t shift = inputShift(fastestIntegerDot(), job.formats[0]);
  const uint8_t* input = job.input + group * shape.inputChannels;
  const auto isIdentity = [](const WindowAxis& axis) {
    return axis.kernel == 1 && axis.stride == 1 && axis.input == axis.output;
  };
  const int imagePixels = shape.rows.output * shape.columns.output;
  const auto formatOf = [&](int image) -> const ByteFormat& {
    return job.formats[job.formats.size() == 1 ? 0 : image];
  };

  const bool isInPlace = isIdentity(shape.rows) && isIdentity(shape.columns);
  const uint8_t* patches[kMostBlockPixels];
  for (int pixel = 0; pixel < panel.pixels; ++pixel) {
    patches[pixel] = isInPlace ? input + (firstPixel + pixel) * pixelStride : room + pixel * patchStride(shape);
  }
  uint8_t* padding = room + panel.pixels * patchStride(shape);
  for (int pixel = 0; !isInPlace && pixel < panel.pixels;) {
    const int image = (firstPixel + pixel) / imagePixels;
    const int y = (firstPixel + pixel) % imagePixels / shape.columns.output;
    const int x = (firstPixel + pixel) % shape.columns.output;
    const int count = std::min(shape.columns.output - x, panel.pixels - pixel);
    const v128_t zeroPoints = wasm_u8x16_splat(formatOf(image).zeroPoint);
    for (int start = 0; start < shape.inputChannels; start += kVectorBytes)
      wasm_v128_store(opaque(padding + start), zeroPoints);
    copyPatches(shape, input + image * shape.rows.input * shape.columns.input * pixelStride, y, x, x + count, padding,
                room + pixel * patchStride(shape));
    pixel += count;
  }
  for (int pixel = panel.pixels; pixel % kTilePixels != 0; ++pixel) patches[pixel] = patches[0];
  for (int pixel = 0; pixel < panel.pixels; pixel += kTilePixels, vectors += panel.vectorsPerTile) {
    layOutTile<kOfBytes>(patches + pixel, depth, wasm_u8x16_splat(shift), vectors);
  }

  for (int pixel = 0; (needsFormats || panel.hasPixelOffsets) && pixel < panel.pixels; ++pixel) {
    const ByteFormat& format = job.formats.size() == 1 ? job.formats[0] : formatOf((firstPixel + pixel) / imagePixels);
    panel.formats[pixel] = {.scale = format.scale, .zeroPoint = format.zeroPoint + shift};
    if (panel.hasPixelOffsets)
      panel.pixelOffsets[pixel] = -job.filterZeroPoint * sumOfSteps(patches[pixel], depth, format);
  }
}

/// Adds to the sums of the tile's first kPixels pixels.
template <bool kOfBytes, int kPixels>
SIGRUN_INLINE void accumulate(const v128_t* inputs, const int8_t* weights, int steps, v128_t (&sums)[kTilePixels][2]) {
  constexpr int kHalfStep = kOfBytes ? 16 : 8;
  const v128_t* const end = inputs + steps;
  SIGRUN_NO_UNROLL
  do {
    const v128_t low = kOfBytes ? wasm_v128_load(weights) : wasm_i16x8_load8x8(weights);
    const v128_t high = kOfBytes ? wasm_v128_load(weights + kHalfStep) : wasm_i16x8_load8x8(weights + kHalfStep);
    SIGRUN_UNROLL
    for (int pixel = 0; pixel < kPixels; ++pixel) {
      const v128_t input = wasm_v128_load32_splat(reinterpret_cast<const int32_t*>(inputs) + pixel);
      sums[pixel][0] = addDotProducts<kOfBytes>(low, input, sums[pixel][0]);
      sums[pixel][1] = addDotProducts<kOfBytes>(high, input, sums[pixel][1]);
    }
    weights = opaque(weights + 2 * kHalfStep);
    inputs = opaque(inputs + 1);
  } while (inputs != end);
}

/// The two kinds of result. start() gives what a pixel's sums start from.
class ByteOutput {
 public:
  using Element = uint8_t;
  static constexpr bool kNeedsFormats = false;

  explicit ByteOutput(const ByteResult& result) : rounding_(result), roundingBias_(hoisted(kRoundingBias)) {}

  SIGRUN_INLINE static v128_t start(v128_t offsets, const ByteFormat& /*format*/) { return offsets; }

  SIGRUN_INLINE void store(const v128_t (&sums)[kTilePixels][2], const ChannelTerms& terms,
                           const ByteFormat* /*formats*/, const TilePlace<uint8_t>& place) const {
    storeTile(sums, terms, roundingBias_, rounding_, place);
  }

 private:
  ByteRounding rounding_;
  Float4 roundingBias_;
};

class FloatOutput {
 public:
  using Element = float;
  static constexpr bool kNeedsFormats = true;

  FloatOutput(float min, float max) : min_(splat(min)), max_(splat(max)) {}

  SIGRUN_INLINE static v128_t start(v128_t offsets, const ByteFormat& format) {
    return wasm_i32x4_mul(offsets, wasm_v128_load32_splat(&format.zeroPoint));
  }

  SIGRUN_INLINE void store(const v128_t (&sums)[kTilePixels][2], const ChannelTerms& terms, const ByteFormat* formats,
                           const TilePlace<float>& place) const {
    SIGRUN_UNROLL
    for (int index = 0; index < 2 * kTilePixels; ++index) {
      const int pixel = index / 2;
      const int channel = index % 2 * 4;
      const Float4 scale = loadSplat(&formats[pixel].scale) * load4(terms.multipliers + channel);
      const Float4 value =
          multiplyAdd(wasm_f32x4_convert_i32x4(sums[pixel][index % 2]), scale, load4(terms.biases + channel));
      storeFirst(place.first + pixel * place.pixelStride + channel, atMost(atLeast(value, min_), max_),
                 pixel < place.pixels ? place.channels - channel : 0);
    }
  }

 private:
  Float4 min_;
  Float4 max_;
};

/// Multiplies all the tiles of a panel with one block of the filter.
template <bool kOfBytes, typename Output>
[[gnu::noinline]] void multiplyPanel(const Panel& panel, const int8_t* weights, const ChannelTerms& terms,
                                     const Output& output, typename Output::Element* first, int pixelStride,
                                     int channels) {
  const v128_t* inputs = panel.vectors;
  for (int firstPixel = 0; firstPixel < panel.pixels; firstPixel += kTilePixels) {
    const v128_t offsets[] = {wasm_v128_load(terms.offsets), wasm_v128_load(terms.offsets + 4)};
    v128_t sums[kTilePixels][2];
    SIGRUN_UNROLL
    for (int index = 0; index < 2 * kTilePixels; ++index) {
      sums[index / 2][index % 2] = Output::start(offsets[index % 2], panel.formats[firstPixel + index / 2]);
    }
    const int pixels = panel.pixels - firstPixel;
    pixels == 1 ? accumulate<kOfBytes, 1>(inputs, weights, panel.steps, sums)
                : accumulate<kOfBytes, kTilePixels>(inputs, weights, panel.steps, sums);
    if (panel.hasPixelOffsets) {
      SIGRUN_UNROLL
      for (int index = 0; index < 2 * kTilePixels; ++index) {
        v128_t& sum = sums[index / 2][index % 2];
        sum = wasm_i32x4_add(sum, wasm_v128_load32_splat(panel.pixelOffsets + firstPixel + index / 2));
      }
    }
    output.store(sums, terms, panel.formats + firstPixel, {first, pixelStride, pixels, channels});
    inputs += panel.vectorsPerTile;
    first += kTilePixels * pixelStride;
  }
}

template <bool kOfBytes, typename Output>
void convolveWith(const Job& job, const Output& output, typename Output::Element* results) {
  const IntegerConvolutionShape& shape = job.shape;
  const int perLane = kOfBytes ? 4 : 2;
  const int64_t steps = partsOf(shape.depth(), perLane);
  const int64_t vectorsPerTile = partsOf(steps, 4) * 4;
  const int64_t tiles =
      std::clamp<int64_t>(kPanelBytes / (vectorsPerTile * kVectorBytes), 2, kMostBlockPixels / kTilePixels);
  const int blockPixels = static_cast<int>(tiles) * kTilePixels;
  const int64_t cost = shape.multiplyAdds() / kSpeedOverFloat;
  const int lanes = laneCount(cost);
  Scratch scratch;
  const auto room = scratch.reserve<uint8_t>((blockPixels + 1) * (int64_t{shape.depth()} + kVectorBytes));
  const auto vectors = scratch.reserve<v128_t>(tiles * vectorsPerTile);
  scratch.allocate(lanes);

  // The work is counted in pairs of a panel and a block of the filter, so that few pixels are shared out too.
  const auto blocks = static_cast<int>(partsOf(shape.outputChannels, kTileChannels));
  const int pixelStride = shape.groups * shape.outputChannels;
  parallelFor(
      partsOf(shape.pixels(), blockPixels) * shape.groups * blocks, cost, [&](int64_t begin, int64_t end, int lane) {
        Panel panel{scratch.at(vectors, lane), static_cast<int>(vectorsPerTile), static_cast<int>(steps), 0,
                    job.filterZeroPoint != 0};
        while (begin < end) {
          const int group = static_cast<int>(begin / blocks % shape.groups);
          const int firstPixel = static_cast<int>(begin / blocks / shape.groups) * blockPixels;
          panel.pixels = std::min(blockPixels, shape.pixels() - firstPixel);
          fillPanel<kOfBytes>(job, group, firstPixel, Output::kNeedsFormats, scratch.at(room, lane),
                              scratch.at(vectors, lane), panel);
          auto* first = results + firstPixel * pixelStride + group * shape.outputChannels;
          for (int block = static_cast<int>(begin % blocks); block < blocks && begin < end; ++block, ++begin) {
            const int channel = block * kTileChannels;
            multiplyPanel<kOfBytes>(panel, job.filter.block(group * blocks + block), job.terms[group * blocks + block],
                                    output, first + channel, pixelStride, shape.outputChannels - channel);
          }
        }
      });
}

template <typename Output>
void convolve(const Job& job, const Output& output, typename Output::Element* results) {
  if (kMayHaveByteDot && fastestIntegerDot() != IntegerDot::kWords)
    return convolveWith<kMayHaveByteDot>(job, output, results);
  convolveWith<false>(job, output, results);
}

/// Calls `fill(channel, terms, place)` for each of all the output channels.
Buffer makeTerms(const IntegerConvolutionShape& shape, FunctionRef<void(int, ChannelTerms&, int)> fill) {
  const int64_t blocks = partsOf(shape.outputChannels, kTileChannels);
  Buffer terms(DataType::kUint8, shape.groups * blocks * sizeof(ChannelTerms));
  std::memset(terms.data(), 0, terms.byteSize());
  for (int group = 0; group < shape.groups; ++group) {
    for (int channel = 0; channel < shape.outputChannels; ++channel) {
      fill(group * shape.outputChannels + channel, terms.data<ChannelTerms>()[group * blocks + channel / kTileChannels],
           channel % kTileChannels);
    }
  }
  return terms;
}

}  // namespace

ByteConvolution::ByteConvolution(const IntegerConvolutionShape& shape,
                                 std::shared_ptr<const PackedIntegerFilter> filter,
                                 const FilterQuantization& quantization, std::span<const int32_t> biases,
                                 const ByteFormat& input, const ByteResult& result)
    : shape_(shape),
      filter_(std::move(filter)),
      filterZeroPoint_(quantization.zeroPoint + filter_->shift()),
      input_(input),
      result_(result) {
  const uint32_t zeroPoint = input.zeroPoint + inputShift(fastestIntegerDot(), input);
  terms_ = makeTerms(shape, [&](int channel, ChannelTerms& terms, int place) {
    terms.offsets[place] = (biases.empty() ? 0 : biases[channel]) - zeroPoint * filter_->sum(channel);
    terms.multipliers[place] = input.scale * quantization.scaleOf(channel) / result.format.scale;
  });
}

void ByteConvolution::run(const uint8_t* input, uint8_t* output) const {
  convolve({shape_, *filter_, filterZeroPoint_, terms_.data<ChannelTerms>(), input, {&input_, 1}}, ByteOutput(result_),
           output);
}

HybridConvolution::HybridConvolution(const IntegerConvolutionShape& shape,
                                     std::shared_ptr<const PackedIntegerFilter> filter,
                                     const FilterQuantization& quantization, std::span<const float> biases, float min,
                                     float max)
    : shape_(shape),
      filter_(std::move(filter)),
      filterZeroPoint_(quantization.zeroPoint + filter_->shift()),
      min_(min),
      max_(max) {
  terms_ = makeTerms(shape, [&](int channel, ChannelTerms& terms, int place) {
    terms.offsets[place] = 0U - filter_->sum(channel);
    terms.multipliers[place] = quantization.scaleOf(channel);
    terms.biases[place] = biases.empty() ? 0 : biases[channel];
  });
}

void HybridConvolution::run(const uint8_t* input, std::span<const ByteFormat> formats, float* output) const {
  convolve({shape_, *filter_, filterZeroPoint_, terms_.data<ChannelTerms>(), input, formats}, FloatOutput(min_, max_),
           output);
}

void HybridConvolution::run(const float* input, float* output) const {
  const int imageSize = shape_.rows.input * shape_.columns.input * shape_.groups * shape_.inputChannels;
  const Buffer bytes(DataType::kUint8, int64_t{shape_.batch} * imageSize);
  const Buffer formats(DataType::kUint8, int64_t{shape_.batch} * sizeof(ByteFormat));
  parallelFor(shape_.batch, 4 * int64_t{shape_.batch} * imageSize, [&](int64_t begin, int64_t end, int /*lane*/) {
    for (int64_t image = begin; image < end; ++image) {
      const ByteFormat format = formats.data<ByteFormat>()[image] =
          formatSpanning(input + image * imageSize, imageSize);
      quantizeBytes(input + image * imageSize, format, bytes.data<uint8_t>() + image * imageSize, imageSize);
    }
  });
  run(bytes.data<uint8_t>(), {formats.data<ByteFormat>(), static_cast<size_t>(shape_.batch)}, output);
}

}  // namespace sigrun::kernels
