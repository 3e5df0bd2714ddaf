// Expansion, depthwise convolution and projection, a band of rows at a time.
//
// The expanded image exists only as planes of 8 channels, each a ring of the few padded rows that the window needs.
// A plane's new rows are computed, or without an expansion copied, right before its depthwise convolution reads them.
#include <algorithm>
#include <optional>

#include "kernels/convolution.h"
#include "kernels/depthwise_plane.h"
#include "kernels/parallel.h"
#include "kernels/patches.h"
#include "kernels/simd.h"
#include "kernels/tile_width.h"

namespace sigrun::kernels {
namespace {

/// A band has about this many output pixels, enough for full tiles in the products.
constexpr int kBandPixels = 72;
/// A smaller image is one band. Its weights outweigh its pixels, so threads share the planes instead of the rows.
constexpr int kLargestWholeInput = 1024;
constexpr int kLargestWholeOutput = 256;
constexpr int kPrefetchedPlanes = 32;

bool isOneBand(const Convolution& depthwise) {
  return depthwise.inputPixels() <= kLargestWholeInput && depthwise.outputPixels() <= kLargestWholeOutput;
}

bool isPointwise(const Convolution& convolution) {
  const auto keepsPixels = [](const WindowAxis& axis) {
    return axis.kernel == 1 && axis.stride == 1 && axis.output == axis.input;
  };
  return keepsPixels(convolution.y) && keepsPixels(convolution.x) && convolution.groups == 1;
}

Buffer allocateOutput(const Convolution& convolution) {
  return {DataType::kFloat, int64_t{convolution.batch} * convolution.outputPixels() * convolution.outputChannels};
}

/// An image that is one band has no projection here.
class BlockRun {
 public:
  BlockRun(const DepthwiseBlock& block, const float* input)
      : block_(block),
        y_(block.depthwise->y),
        x_(block.depthwise->x),
        input_(input),
        channels_(block.depthwise->outputChannels),
        planes_(panelCount(channels_)),
        isWhole_(isOneBand(*block.depthwise)),
        bandRows_(isWhole_ ? y_.output : std::min(y_.output, (kBandPixels + x_.output - 1) / x_.output)),
        ringRows_(std::min(y_.input, (bandRows_ - 1) * y_.stride + y_.extent())) {
    const int64_t rowSize = int64_t{x_.padBefore + x_.input + x_.padAfter} * kPanelWidth;
    // One more row, of zeros, stands for the padding above and below.
    const int64_t planeSize = (ringRows_ + 1) * rowSize;
    rings_ = scratch_.reserve<float>(planeSize * (isWhole_ ? 1 : planes_));
    rowSize_ = static_cast<int>(rowSize);
    planeSize_ = static_cast<int>(planeSize);
    rowOffsets_ = scratch_.reserve<int>(int64_t{bandRows_} * y_.kernel);
    if (block.expansion != nullptr) {
      patches_.emplace(*block.expansion, ringRows_ * x_.input, scratch_);
      ringPixels_ = scratch_.reserve<float*>(ringRows_ * x_.input);
    }
    if (block.projection != nullptr) {
      band_ = scratch_.reserve<float>(int64_t{bandRows_} * x_.output * planes_ * kPanelWidth);
      bandPixels_ = scratch_.reserve<const float*>(bandRows_ * x_.output);
      outputPixels_ = scratch_.reserve<float*>(bandRows_ * x_.output);
    }
  }

  void run(const float* residual, float* output) {
    int64_t cost = 4 * block_.depthwise->multiplyAdds();
    if (block_.expansion != nullptr) cost += block_.expansion->multiplyAdds();
    if (block_.projection != nullptr) cost += block_.projection->multiplyAdds();
    probeTileWidthIfDue(cost);
    scratch_.allocate(laneCount(cost));
    if (isWhole_) return runWhole(cost, output);
    runInBands(cost, residual, output);
  }

 private:
  /// Output rows of one image, and the input rows that are not in the rings yet.
  struct Band {
    int image;
    int firstRow;
    int rows;
    int firstNewRow;
    int endNewRow;
  };

  /// Where a band's depthwise outputs go.
  struct Destination {
    float* first;
    int pixelStride;
    /// Has room for whole planes.
    bool isPadded;
  };

  void clearPadding(int lane) const {
    if (patches_) patches_->clearPadding(lane);
    std::fill_n(scratch_.at(rings_, lane), planeSize_ * (isWhole_ ? 1 : planes_), 0.0F);
  }

  Band bandAt(int image, int firstRow, int rows, int endReadyRow) const {
    const int firstNew = std::clamp(y_.inputAt(firstRow, 0), endReadyRow, y_.input);
    return {image, firstRow, rows, firstNew,
            std::clamp(y_.inputAt(firstRow + rows - 1, y_.kernel - 1) + 1, firstNew, y_.input)};
  }

  void runWhole(int64_t cost, float* output) const {
    parallelFor(int64_t{block_.depthwise->batch} * planes_, cost, [&](int64_t begin, int64_t end, int lane) {
      clearPadding(lane);
      while (begin < end) {
        const int image = begin / planes_;
        const int firstPlane = begin % planes_;
        const int planes = std::min<int64_t>(planes_ - firstPlane, end - begin);
        const Destination destination{output + image * block_.depthwise->outputPixels() * channels_, channels_, false};
        convolveBand(bandAt(image, 0, y_.output, 0), firstPlane, firstPlane + planes, destination, lane);
        begin += planes;
      }
    });
  }

  void runInBands(int64_t cost, const float* residual, float* output) const {
    // One share per thread, since each share computes again the input rows that it has in common with the one before.
    const int64_t allRows = int64_t{block_.depthwise->batch} * y_.output;
    // Only work that is long enough for a timeout to interrupt has more.
    const int64_t shares = laneCount(cost) * std::clamp<int64_t>(cost >> 31, 1, allRows);
    parallelFor(shares, cost, [&](int64_t begin, int64_t end, int lane) {
      clearPadding(lane);
      const int endRow = allRows * end / shares;
      Band band{};
      for (int row = allRows * begin / shares; row < endRow; row += band.rows) {
        const int firstRow = row % y_.output;
        band = bandAt(row / y_.output, firstRow, std::min({bandRows_, y_.output - firstRow, endRow - row}),
                      firstRow == 0 ? 0 : band.endNewRow);
        if (block_.projection == nullptr) {
          convolveBand(band, 0, planes_, {output + row * x_.output * channels_, channels_, false}, lane);
        } else {
          convolveBand(band, 0, planes_, {scratch_.at(band_, lane), planes_ * kPanelWidth, true}, lane);
          project(band.rows * x_.output, output + row * x_.output * block_.projection->outputChannels,
                  residualDistance(output, residual), lane);
        }
      }
    });
  }

  /// Of the first real pixel of an input row, within a plane.
  int ringOffset(int inputRow) const { return inputRow % ringRows_ * rowSize_ + x_.padBefore * kPanelWidth; }

  void convolveBand(const Band& band, int firstPlane, int endPlane, const Destination& destination, int lane) const {
    const Convolution& depthwise = *block_.depthwise;
    float* rings = scratch_.at(rings_, lane);
    int* rowOffsets = scratch_.at(rowOffsets_, lane);
    for (int row = 0; row < band.rows; ++row) {
      for (int tap = 0; tap < y_.kernel; ++tap) {
        const int inputRow = y_.inputAt(band.firstRow + row, tap);
        rowOffsets[row * y_.kernel + tap] = (y_.isInside(inputRow) ? inputRow % ringRows_ : ringRows_) * rowSize_;
      }
    }
    Gemm expansion = patches_ ? prepareExpansion(band, lane) : Gemm();
    DepthwisePlane work{.rowOffsets = rowOffsets,
                        .rows = band.rows,
                        .kernelHeight = y_.kernel,
                        .x = x_,
                        .pixelStride = destination.pixelStride};

    for (int plane = firstPlane; plane < endPlane; ++plane) {
      const int firstChannel = plane * kPanelWidth;
      const int channels = std::min(kPanelWidth, channels_ - firstChannel);
      float* ring = rings + (isWhole_ ? 0 : plane * planeSize_);
      if (patches_) {
        if (isWhole_ && (plane - firstPlane) % kPrefetchedPlanes == 0) {
          block_.expansion->weights->prefetch(plane, std::min(kPrefetchedPlanes, endPlane - plane));
        }
        expansion.outputOffset = ring - rings;
        expand(expansion, band, plane, ring);
      } else {
        copyRows(band, firstChannel, channels, ring);
      }
      work.input = ring;
      work.weights = depthwise.weights->panel(plane);
      work.channels = destination.isPadded ? (channels + 3) / 4 * 4 : channels;
      work.epilogue = depthwise.epilogue.inRegisters(firstChannel);
      work.output = destination.first + firstChannel;
      convolvePlane(work);
    }
    const int firstChannel = firstPlane * kPanelWidth;
    depthwise.epilogue.finish(destination.first + firstChannel, band.rows * x_.output, destination.pixelStride,
                              firstChannel, std::min(endPlane * kPanelWidth, channels_) - firstChannel);
  }

  Gemm prepareExpansion(const Band& band, int lane) const {
    float** pixels = scratch_.at(ringPixels_, lane);
    Gemm gemm = patches_->gather(input_, (band.image * y_.input + band.firstNewRow) * x_.input,
                                 (band.endNewRow - band.firstNewRow) * x_.input, lane);
    gemm.outputs = pixels;
    gemm.columns = kPanelWidth;
    for (int row = band.firstNewRow; row < band.endNewRow; ++row) {
      float* first = scratch_.at(rings_, lane) + ringOffset(row);
      for (int x = 0; x < x_.input; ++x) *pixels++ = first + x * kPanelWidth;
    }
    return gemm;
  }

  void expand(Gemm& gemm, const Band& band, int plane, float* ring) const {
    const Convolution& expansion = *block_.expansion;
    gemm.weights = expansion.weights->panel(plane);
    gemm.epilogue = expansion.epilogue.inRegisters(plane * kPanelWidth);
    multiply(gemm);
    if (!expansion.epilogue.needsFinishing()) return;
    for (int row = band.firstNewRow; row < band.endNewRow; ++row) {
      expansion.epilogue.finish(ring + ringOffset(row), x_.input, kPanelWidth, plane * kPanelWidth, kPanelWidth);
    }
  }

  void copyRows(const Band& band, int firstChannel, int channels, float* ring) const {
    const int inputChannels = block_.depthwise->inputChannels;
    const int multiplier = channels_ / inputChannels;
    const int width = x_.input;
    for (int row = band.firstNewRow; row < band.endNewRow; ++row) {
      const float* from = input_ + (band.image * y_.input + row) * width * inputChannels;
      float* to = ring + ringOffset(row);
      if (multiplier == 1) {
        // Lanes past the last channel get the next pixel's, and their results are dropped.
        from += firstChannel;
        for (int x = 0; x < width; ++x, from += inputChannels, to += kPanelWidth) {
          store4(to, load4(from));
          store4(to + 4, load4(from + 4));
        }
        continue;
      }
      for (int channel = 0; channel < channels; ++channel) {
        const int source = (firstChannel + channel) / multiplier;
        for (int x = 0; x < width; ++x) to[x * kPanelWidth + channel] = from[x * inputChannels + source];
      }
    }
  }

  void project(int pixels, float* output, uintptr_t residualDistance, int lane) const {
    const Convolution& projection = *block_.projection;
    const int channels = projection.outputChannels;
    const float* band = scratch_.at(band_, lane);
    const float** inputs = scratch_.at(bandPixels_, lane);
    float** outputs = scratch_.at(outputPixels_, lane);
    for (int pixel = 0; pixel < pixels; ++pixel) {
      inputs[pixel] = band + pixel * planes_ * kPanelWidth;
      outputs[pixel] = output + pixel * channels;
    }
    multiply({.rows = pixels,
              .segmentLength = channels_,
              .inputs = inputs,
              .weights = projection.weights->panel(0),
              .panelSize = projection.weights->panelSize(),
              .columns = channels,
              .outputs = outputs,
              .epilogue = projection.epilogue.inRegisters(0),
              .residualDistance = residualDistance});
    projection.epilogue.finish(output, pixels, channels, 0, channels);
  }

  const DepthwiseBlock& block_;
  const WindowAxis& y_;
  const WindowAxis& x_;
  const float* input_;
  int channels_;
  int planes_;
  bool isWhole_;
  int bandRows_;
  int ringRows_;
  int rowSize_;
  int planeSize_;
  Scratch scratch_;
  std::optional<Patches> patches_;
  Scratch::Array<float> rings_;
  Scratch::Array<int> rowOffsets_;
  Scratch::Array<float*> ringPixels_;
  Scratch::Array<float> band_;
  Scratch::Array<const float*> bandPixels_;
  Scratch::Array<float*> outputPixels_;
};

}  // namespace

void convolveBlock(const DepthwiseBlock& block, const float* input, const float* residual, float* output) {
  const auto [expansion, depthwise, projection] = block;
  if (expansion != nullptr && expansion->groups != 1) {
    const Buffer expanded = allocateOutput(*expansion);
    convolve(*expansion, input, nullptr, expanded.data<float>());
    return convolveBlock({nullptr, depthwise, projection}, expanded.data<float>(), residual, output);
  }
  if (projection != nullptr && (isOneBand(*depthwise) || !isPointwise(*projection))) {
    const Buffer inner = allocateOutput(*depthwise);
    convolveBlock({expansion, depthwise, nullptr}, input, nullptr, inner.data<float>());
    return convolve(*projection, inner.data<float>(), residual, output);
  }
  BlockRun(block, input).run(residual, output);
}

}  // namespace sigrun::kernels
