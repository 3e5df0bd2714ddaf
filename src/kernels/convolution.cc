// Convolutions and their transposes as products of patches and weights.
#include "kernels/convolution.h"

#include <algorithm>

#include "kernels/parallel.h"
#include "kernels/patches.h"
#include "kernels/tile_width.h"
#include "kernels/zero_skipper.h"

namespace sigrun::kernels {
namespace {

/// Completes `gemm`, whose inputs are set, and runs it for one block of a group's output channels, up to finish(). The
/// block's output pixels are `pixelStride` floats apart, from `firstPixel` on.
void multiplyBlock(Gemm gemm, const Convolution& convolution, const GemmBlock& block, int group, float* firstPixel,
                   int pixelStride, FunctionRef<void(const Gemm&)> kernel) {
  float* outputs[kMostBlockRows];
  for (int row = 0; row < block.rows; ++row) outputs[row] = firstPixel + row * pixelStride;
  const int firstChannel = group * (convolution.outputChannels / convolution.groups) + block.firstColumn;
  gemm.inputOffset = group * (convolution.inputChannels / convolution.groups);
  gemm.weights = convolution.weights->panel(block.firstPanel(), group);
  gemm.panelSize = convolution.weights->panelSize();
  gemm.columns = block.columns;
  gemm.outputs = outputs;
  gemm.outputOffset = firstChannel;
  gemm.epilogue = convolution.epilogue.inRegisters(firstChannel);
  if (isNarrow(gemm.segments, gemm.segmentLength, convolution.outputChannels / convolution.groups))
    return multiplyNarrow(gemm);
  kernel(gemm);
}

/// The output of `axis` whose tap `tap` reads input `position`, were the output endless, or kNoOutput.
constexpr int kNoOutput = INT32_MIN;
int outputReading(const WindowAxis& axis, int position, int tap) {
  const int distance = position + axis.padBefore - tap * axis.dilation;
  return distance % axis.stride == 0 ? distance / axis.stride : kNoOutput;
}

}  // namespace

void convolve(const Convolution& convolution, const float* input, const float* residual, float* output) {
  if (convolution.isDepthwise()) return convolveBlock({.depthwise = &convolution}, input, nullptr, output);
  if (isWinogradFaster(convolution) && convolveByWinograd(convolution, input, residual, output)) return;
  convolveDirectly(convolution, input, residual, output);
}

void convolveDirectly(const Convolution& convolution, const float* input, const float* residual, float* output) {
  const int64_t cost = convolution.multiplyAdds();
  probeTileWidthIfDue(cost);
  const int lanes = laneCount(cost);
  const int channels = convolution.outputChannels;
  const int pixels = convolution.batch * convolution.outputPixels();
  const int depth = convolution.inputChannels / convolution.groups;
  const int columns = channels / convolution.groups;
  Scratch scratch;
  const ZeroSkipper skipper(
      pixels, depth, columns,
      {input, size_t{1} * convolution.batch * convolution.inputPixels() * convolution.inputChannels}, scratch);
  const GemmBlocks blocks(pixels, convolution.taps() * depth, columns, lanes, skipper.isFaster());
  const Patches patches(convolution, blocks.mostRows(), scratch);
  scratch.allocate(lanes);
  parallelFor(blocks.count(), cost, [&](int64_t begin, int64_t end, int lane) {
    patches.clearPadding(lane);
    for (int64_t index = begin; index < end; ++index) {
      const GemmBlock block = blocks[index];
      Gemm gemm = patches.gather(input, block.firstRow, block.rows, lane);
      gemm.residualDistance = residualDistance(output, residual);
      for (int group = 0; group < convolution.groups; ++group) {
        if (block.wantsPrefetch() && !skipper.isFaster())
          convolution.weights->prefetch(block.firstPanel(), panelCount(block.columns), group);
        multiplyBlock(gemm, convolution, block, group, output + block.firstRow * channels, channels,
                      [&](const Gemm& complete) { skipper.multiply(complete, lane); });
        const int firstChannel = group * columns + block.firstColumn;
        convolution.epilogue.finish(output + block.firstRow * channels + firstChannel, block.rows, channels,
                                    firstChannel, block.columns);
      }
    }
  });
}

// Every stride-th pixel of an output row is reached by the same taps, so those pixels make one product with no zeros
// in it but at the edges.
void convolveTransposed(const Convolution& convolution, const float* input, const float* residual, float* output) {
  const WindowAxis& y = convolution.y;
  const WindowAxis& x = convolution.x;
  const int channels = convolution.inputChannels;
  const int groupChannels = channels / convolution.groups;
  const int64_t cost = convolution.multiplyAdds();

  Scratch scratch;
  const auto tables = scratch.reserve<const float*>(int64_t{convolution.taps()} * kMostBlockRows);
  const auto starts = scratch.reserve<int>(convolution.taps());
  const auto zeroRows = scratch.reserve<float>(channels);
  scratch.allocate(laneCount(cost));

  const auto computePixels = [&](int row, int firstX, int count, int lane) {
    const float* zeros = scratch.at(zeroRows, lane);
    const float** table = scratch.at(tables, lane);
    int* segmentStarts = scratch.at(starts, lane);
    int segments = 0;
    for (int tapY = 0; tapY < y.kernel; ++tapY) {
      const int sourceY = outputReading(y, row % y.input, tapY);
      if (sourceY < 0 || sourceY >= y.output) continue;
      const float* source = input + (row / y.input * y.output + sourceY) * x.output * channels;
      for (int tapX = 0; tapX < x.kernel; ++tapX) {
        const int firstSourceX = outputReading(x, firstX, tapX);
        if (firstSourceX == kNoOutput) continue;
        for (int i = 0, sourceX = firstSourceX; i < count; ++i, ++sourceX) {
          table[segments * count + i] = sourceX >= 0 && sourceX < x.output ? source + sourceX * channels : zeros;
        }
        segmentStarts[segments++] = (tapY * x.kernel + tapX) * groupChannels;
      }
    }
    if (segments == 0) {  // No tap reaches these pixels, but they still get the epilogue.
      std::fill_n(table, count, zeros);
      segmentStarts[segments++] = 0;
    }
    const Gemm gemm{.rows = count,
                    .segments = segments,
                    .segmentLength = groupChannels,
                    .inputs = table,
                    .segmentStarts = segmentStarts,
                    .residualDistance = residualDistance(output, residual)};
    const GemmBlock block{0, count, 0, convolution.outputChannels / convolution.groups};
    float* firstPixel = output + (row * x.input + firstX) * convolution.outputChannels;
    const int pixelStride = std::min(x.stride, x.input) * convolution.outputChannels;
    for (int group = 0; group < convolution.groups; ++group)
      multiplyBlock(gemm, convolution, block, group, firstPixel, pixelStride, &multiply);
  };

  parallelFor(convolution.batch * y.input, cost, [&](int64_t begin, int64_t end, int lane) {
    std::fill_n(scratch.at(zeroRows, lane), channels, 0.0F);
    for (int row = begin; row < end; ++row) {
      for (int phase = 0; phase < std::min(x.stride, x.input); ++phase) {
        const int pixels = (x.input - phase + x.stride - 1) / x.stride;
        for (int done = 0; done < pixels; done += kMostBlockRows) {
          computePixels(row, phase + done * x.stride, std::min(kMostBlockRows, pixels - done), lane);
        }
      }
      const int outputChannels = convolution.outputChannels;
      convolution.epilogue.finish(output + row * x.input * outputChannels, x.input, outputChannels, 0, outputChannels);
    }
  });
}

}  // namespace sigrun::kernels
