// Every kernel here works in two steps: one along whole rows, and one that moves a register per pixel. Where channels
// do not fill the register, the next pixel overwrites the excess.
#include "kernels/resize.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>
#include <utility>

#include "core/error.h"
#include "kernels/parallel.h"
#include "kernels/pixel_vectors.h"

namespace sigrun::kernels {
namespace {

/// Room after a scratch row for a whole register.
constexpr size_t kRowPadding = 4;
/// Writing an element takes about as long as this many multiply-adds.
constexpr int64_t kCostPerElement = 6;

int clampedIndex(float position, int size) {
  return static_cast<int>(std::clamp<int64_t>(static_cast<int64_t>(position), 0, size - 1));
}

void pickPixels(const std::byte* input, const int32_t* columns, int count, size_t pixelBytes, std::byte* output) {
  // The last pixels are stored exactly, since the next row can be another thread's.
  const int roomy = count - static_cast<int>((15 + pixelBytes - 1) / pixelBytes);
  int x = 0;
  if (pixelBytes <= 16) {
    for (; x < roomy; ++x, output += pixelBytes)
      wasm_v128_store(output, wasm_v128_load(input + columns[x] * pixelBytes));
  }
  for (; x < count; ++x) {
    const std::byte* from = input + columns[x] * pixelBytes;
    size_t left = pixelBytes;
    for (; left >= 32; left -= 32, from += 32, output += 32) {
      const v128_t low = wasm_v128_load(from);
      const v128_t high = wasm_v128_load(from + 16);
      wasm_v128_store(output, low);
      wasm_v128_store(output + 16, high);
    }
    while (left != 0) {
      const size_t part = std::min<size_t>(left, 16);
      storeBytes(output, wasm_v128_load(from), part);
      left -= part, from += part, output += part;
    }
  }
}

/// The two input pixels around an output pixel, and how far it is from the first to the second.
struct Neighbours {
  int32_t lower;
  int32_t upper;
  float fraction;
};

Neighbours neighboursAt(const ResizeAxis& axis, float source) {
  const float below = std::floor(source);
  return {clampedIndex(below, axis.input), clampedIndex(std::ceil(source), axis.input), source - below};
}

Float4 blend(Float4 from, Float4 to, Float4 fraction) { return multiplyAdd(to - from, fraction, from); }

/// `columns` count elements rather than pixels.
template <typename In>
[[gnu::noinline]] void blendAcross(const In* input, std::span<const Neighbours> columns, size_t channels,
                                   float* output) {
  if (channels <= 4) {
    for (const Neighbours& column : columns) {
      store4(output, blend(loadAsFloats(input + column.lower), loadAsFloats(input + column.upper),
                           loadSplat(&column.fraction)));
      output += channels;
    }
    return;
  }
  for (const Neighbours& column : columns) {
    const In* left = input + column.lower;
    const In* right = input + column.upper;
    const Float4 fraction = loadSplat(&column.fraction);
    for (size_t channel = 0; channel < channels; channel += 4) {
      store4(output + channel, blend(loadAsFloats(left + channel), loadAsFloats(right + channel), fraction));
    }
    output += channels;
  }
}

template <typename Out>
[[gnu::noinline]] void blendDown(const float* top, const float* bottom, float share, size_t length, Out* output) {
  const Float4 fraction = splat(share);
  const auto store = [&](size_t offset, size_t count) {
    const Float4 blended = blend(load4(top + offset), load4(bottom + offset), fraction);
    storeBytes(output + offset, floatsAs<Out>(blended), count * sizeof(Out));
  };
  for (; length >= 8; length -= 8, top += 8, bottom += 8, output += 8) {
    store(0, 4);
    store(4, 4);
  }
  if (length > 0) store(0, std::min<size_t>(length, 4));
  if (length > 4) store(4, length - 4);
}

template <typename In>
void filterDown(const In* input, std::span<const float> weights, size_t rowLength, float* output) {
  for (size_t done = 0; done < rowLength; done += 16) {
    Float4 a{}, b{}, c{}, d{};
    const In* tap = input + done;
    for (const float& weight : weights) {
      const Float4 factor = loadSplat(&weight);
      a = multiplyAdd(loadAsFloats(tap), factor, a);
      b = multiplyAdd(loadAsFloats(tap + 4), factor, b);
      c = multiplyAdd(loadAsFloats(tap + 8), factor, c);
      d = multiplyAdd(loadAsFloats(tap + 12), factor, d);
      tap += rowLength;
    }
    store4(output + done, a);
    store4(output + done + 4, b);
    store4(output + done + 8, c);
    store4(output + done + 12, d);
  }
}

void filterAcross(const float* input, const ResamplingFilter& filter, int width, int channels, float* output) {
  for (int x = 0; x < width; ++x, output += channels) {
    const std::span<const float> weights = filter.weights(x);
    const float* first = input + filter.first(x) * channels;
    for (int channel = 0; channel < channels; channel += 4) {
      Float4 sum{};
      const float* tap = first + channel;
      for (const float& weight : weights) {
        sum = multiplyAdd(load4(tap), loadSplat(&weight), sum);
        tap += channels;
      }
      storeFirst(output + channel, sum, channels - channel);
    }
  }
}

/// What one sample of a crop from `from` to `to` reads, or nothing if it falls outside the image.
std::optional<Neighbours> cropSample(const ResizeAxis& axis, float from, float to, int position, bool isNearest) {
  const auto last = static_cast<float>(axis.input - 1);
  const float source = axis.output == 1 ? 0.5f * (from + to) * last
                                        : from * last + static_cast<float>(position) *
                                                            ((to - from) * last / static_cast<float>(axis.output - 1));
  if (!(source >= 0 && source <= last)) return std::nullopt;
  return neighboursAt(axis, isNearest ? std::round(source) : source);
}

}  // namespace

float ResizeAxis::scale() const {
  const int inset = alignment == PixelAlignment::kCorners && input > 1 && output > 1 ? 1 : 0;
  return static_cast<float>(input - inset) / static_cast<float>(output - inset);
}

float ResizeAxis::source(int position) const {
  const auto at = static_cast<float>(position);
  return alignment == PixelAlignment::kHalfPixel ? (at + 0.5f) * scale() - 0.5f : at * scale();
}

int ResizeAxis::nearestSource(int position) const {
  if (alignment == PixelAlignment::kHalfPixel) {
    return clampedIndex((static_cast<float>(position) + 0.5f) * scale(), input);
  }
  return clampedIndex(alignment == PixelAlignment::kCorners ? std::round(source(position)) : source(position), input);
}

void resizeNearest(const ResizeGeometry& geometry, size_t elementSize, const std::byte* input, std::byte* output) {
  const auto& [batch, rows, columns, channels] = geometry;
  const Buffer sources(DataType::kInt32, columns.output);
  for (int x = 0; x < columns.output; ++x) sources.data<int32_t>()[x] = columns.nearestSource(x);

  const size_t pixelBytes = channels * elementSize;
  const size_t rowBytes = columns.output * pixelBytes;
  const int64_t outputRows = int64_t{batch} * rows.output;
  parallelFor(outputRows, outputRows * rowBytes, [&](int64_t begin, int64_t end, int /*lane*/) {
    int previous = -1;
    for (int row = static_cast<int>(begin); row < end; ++row) {
      const int source = row / rows.output * rows.input + rows.nearestSource(row % rows.output);
      std::byte* to = output + row * rowBytes;
      if (std::exchange(previous, source) == source) {
        std::memcpy(to, to - rowBytes, rowBytes);
      } else {
        pickPixels(input + source * pixelBytes * columns.input, sources.data<int32_t>(), columns.output, pixelBytes,
                   to);
      }
    }
  });
}

template <typename In, typename Out>
void resizeBilinear(const ResizeGeometry& geometry, const In* input, Out* output) {
  const auto& [batch, rows, columns, channels] = geometry;
  const Buffer table(DataType::kUint8, int64_t{columns.output} * sizeof(Neighbours));
  const std::span<Neighbours> across(table.data<Neighbours>(), columns.output);
  for (int x = 0; x < columns.output; ++x) {
    const Neighbours pixels = neighboursAt(columns, columns.source(x));
    across[x] = {pixels.lower * channels, pixels.upper * channels, pixels.fraction};
  }

  const size_t rowLength = size_t(columns.output) * channels;
  const size_t paddedLength = rowLength + kRowPadding;
  const int64_t outputRows = int64_t{batch} * rows.output;
  const int64_t cost = kCostPerElement * outputRows * rowLength;
  const Buffer scratch(DataType::kFloat, int64_t{2} * paddedLength * laneCount(cost));

  parallelFor(outputRows, cost, [&](int64_t begin, int64_t end, int lane) {
    // Input rows at the output's width. Two adjacent ones differ in parity, which so picks their slot.
    int heldRows[2] = {-1, -1};
    const auto widened = [&](int source) {
      float* slot = scratch.data<float>() + (2 * lane + source % 2) * paddedLength;
      if (std::exchange(heldRows[source % 2], source) != source) {
        blendAcross(input + size_t(source) * columns.input * channels, across, channels, slot);
      }
      return slot;
    };
    for (int row = static_cast<int>(begin); row < end; ++row) {
      const int firstRow = row / rows.output * rows.input;
      const Neighbours down = neighboursAt(rows, rows.source(row % rows.output));
      blendDown(widened(firstRow + down.lower), widened(firstRow + down.upper), down.fraction, rowLength,
                output + row * rowLength);
    }
  });
}

template void resizeBilinear(const ResizeGeometry&, const float*, float*);
template void resizeBilinear(const ResizeGeometry&, const uint8_t*, float*);
template void resizeBilinear(const ResizeGeometry&, const uint8_t*, uint8_t*);
template void resizeBilinear(const ResizeGeometry&, const int8_t*, int8_t*);

ResamplingFilter::ResamplingFilter(int outputSize, int longestRun)
    : longestRun_(longestRun),
      runs_(DataType::kInt32, int64_t{2} * outputSize),
      weights_(DataType::kFloat, int64_t{outputSize} * longestRun) {
  std::memset(runs_.data(), 0, runs_.byteSize());
  std::memset(weights_.data(), 0, weights_.byteSize());
}

std::span<float> ResamplingFilter::setRun(int position, int first, int count) {
  require(count >= 0 && count <= longestRun_, "the resampling filter is too wide");
  runs_.data<int32_t>()[2 * position] = first;
  runs_.data<int32_t>()[2 * position + 1] = count;
  return {weights_.data<float>() + position * longestRun_, size_t(count)};
}

template <typename In>
void resample(const ResizeGeometry& geometry, const ResamplingFilter& down, const ResamplingFilter& across,
              const In* input, float* output) {
  const auto& [batch, rows, columns, channels] = geometry;
  const size_t rowLength = size_t(columns.input) * channels;
  const size_t paddedLength = rowLength + 4 * kRowPadding;
  const size_t outputRowLength = size_t(columns.output) * channels;
  const int64_t outputRows = int64_t{batch} * rows.output;
  const int64_t cost =
      2 * outputRows * (int64_t{down.longestRun()} * rowLength + int64_t{across.longestRun()} * outputRowLength);
  const Buffer scratch(DataType::kFloat, int64_t{laneCount(cost)} * paddedLength);

  parallelFor(outputRows, cost, [&](int64_t begin, int64_t end, int lane) {
    float* filteredRow = scratch.data<float>() + lane * paddedLength;
    for (int row = static_cast<int>(begin); row < end; ++row) {
      const int y = row % rows.output;
      const size_t source = row / rows.output * rows.input + down.first(y);
      filterDown(input + source * rowLength, down.weights(y), rowLength, filteredRow);
      filterAcross(filteredRow, across, columns.output, channels, output + row * outputRowLength);
    }
  });
}

template void resample(const ResizeGeometry&, const ResamplingFilter&, const ResamplingFilter&, const float*, float*);
template void resample(const ResizeGeometry&, const ResamplingFilter&, const ResamplingFilter&, const uint8_t*, float*);

template <typename In>
void cropAndResize(const Crops& crops, const In* images, const float* boxes, const int32_t* sources, float* output) {
  const auto& [count, rows, columns, channels] = crops.geometry;
  const size_t rowLength = size_t(columns.input) * channels;
  const int64_t outputRows = int64_t{count} * rows.output;
  const int64_t cost = 2 * kCostPerElement * outputRows * columns.output * channels;
  parallelFor(outputRows, cost, [&](int64_t begin, int64_t end, int /*lane*/) {
    float* to = output + begin * columns.output * channels;
    for (int row = static_cast<int>(begin); row < end; ++row) {
      const float* box = boxes + 4 * (row / rows.output);
      const In* image = images + sources[row / rows.output] * rowLength * rows.input;
      const std::optional<Neighbours> down = cropSample(rows, box[0], box[2], row % rows.output, crops.isNearest);
      for (int x = 0; x < columns.output; ++x, to += channels) {
        const std::optional<Neighbours> across = cropSample(columns, box[1], box[3], x, crops.isNearest);
        if (!down || !across) {
          for (int i = 0; i < channels; i += 4) storeFirst(to + i, splat(crops.outside), channels - i);
          continue;
        }
        const In* top = image + down->lower * rowLength + across->lower * channels;
        const In* bottom = image + down->upper * rowLength + across->lower * channels;
        const int right = (across->upper - across->lower) * channels;
        const auto blendAt = [&](const In* left) {
          return blend(loadAsFloats(left), loadAsFloats(left + right), splat(across->fraction));
        };
        for (int i = 0; i < channels; i += 4) {
          const Float4 pixel = crops.isNearest ? loadAsFloats(top + i)
                                               : blend(blendAt(top + i), blendAt(bottom + i), splat(down->fraction));
          storeFirst(to + i, pixel, channels - i);
        }
      }
    }
  });
}

template void cropAndResize(const Crops&, const float*, const float*, const int32_t*, float*);
template void cropAndResize(const Crops&, const uint8_t*, const float*, const int32_t*, float*);

}  // namespace sigrun::kernels
