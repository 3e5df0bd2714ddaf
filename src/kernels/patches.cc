#include "kernels/patches.h"

#include <algorithm>
#include <utility>

#include "kernels/simd.h"

namespace sigrun::kernels {

Patches::Patches(const Convolution& convolution, int mostPixels, Scratch& scratch)
    : convolution_(convolution), scratch_(scratch) {
  const WindowAxis& x = convolution.x;
  tapsPerSegment_ = x.dilation == 1 && convolution.groups == 1 ? x.kernel : 1;
  segments_ = convolution.taps() / tapsPerSegment_;
  segmentLength_ = tapsPerSegment_ * convolution.inputChannels / convolution.groups;
  firstInnerX_ = std::min(x.output, (x.padBefore + x.stride - 1) / x.stride);
  const int lastStart = x.input + x.padBefore - x.extent();
  endInnerX_ = std::clamp(lastStart < 0 ? 0 : lastStart / x.stride + 1, firstInnerX_, x.output);

  table_ = scratch.reserve<const float*>(int64_t{segments_} * mostPixels);
  zeros_ = scratch.reserve<float>(int64_t{tapsPerSegment_} * convolution.inputChannels);
  const int64_t edgePixels = int64_t{x.output - (endInnerX_ - firstInnerX_)} * (mostPixels / x.output + 2);
  const int64_t copiedPixels = tapsPerSegment_ > 1 ? std::min<int64_t>(edgePixels, mostPixels) : 0;
  copies_ = scratch.reserve<float>(copiedPixels * segments_ * segmentLength_ + 4);
}

void Patches::clearPadding(int lane) const {
  std::fill_n(scratch_.at(zeros_, lane), tapsPerSegment_ * convolution_.inputChannels, 0.0F);
}

/// It writes whole vectors in rising order, so up to 3 floats past the copy.
void Patches::copyOverEdge(const float* row, int outputX, float* copy) const {
  const WindowAxis& x = convolution_.x;
  const int channels = convolution_.inputChannels;
  const int start = x.inputAt(outputX, 0);
  const int first = std::clamp(-start, 0, x.kernel) * channels;
  const int end = std::clamp(x.input - start, 0, x.kernel) * channels;
  for (int i = 0; i < first; i += 4) store4(copy + i, splat(0));
  for (int i = first; i < end; i += 4) store4(copy + i, load4(row + (start * int64_t{channels} + i)));
  for (int i = std::max(first, end); i < segmentLength_; i += 4) store4(copy + i, splat(0));
}

void Patches::gatherRun(const float* image, int outputY, int firstX, int endX, const float** table, int tableStride,
                        const float* zeros, float*& copies) const {
  const WindowAxis& y = convolution_.y;
  const WindowAxis& x = convolution_.x;
  const int channels = convolution_.inputChannels;
  const int firstInner = std::clamp(firstInnerX_, firstX, endX);
  const int endInner = std::clamp(endInnerX_, firstInner, endX);
  for (int tapY = 0; tapY < y.kernel; ++tapY) {
    const int inputY = y.inputAt(outputY, tapY);
    for (int tapX = 0; tapX < x.kernel; tapX += tapsPerSegment_, table += tableStride) {
      if (!y.isInside(inputY)) {
        std::fill_n(table, endX - firstX, zeros);
        continue;
      }
      const float* row = image + inputY * x.input * channels;
      const auto gatherAtEdge = [&](int outputX) -> const float* {
        const int inputX = x.inputAt(outputX, tapX);
        if (tapsPerSegment_ == 1) return x.isInside(inputX) ? row + inputX * channels : zeros;
        copyOverEdge(row, outputX, copies);
        return std::exchange(copies, copies + segmentLength_);
      };
      for (int outputX = firstX; outputX < firstInner; ++outputX) table[outputX - firstX] = gatherAtEdge(outputX);
      for (int outputX = firstInner; outputX < endInner; ++outputX)
        table[outputX - firstX] = row + x.inputAt(outputX, tapX) * channels;
      for (int outputX = endInner; outputX < endX; ++outputX) table[outputX - firstX] = gatherAtEdge(outputX);
    }
  }
}

Gemm Patches::gather(const float* images, int firstPixel, int count, int lane) const {
  const int width = convolution_.x.output;
  const int height = convolution_.y.output;
  const float** table = scratch_.at(table_, lane);
  float* copies = scratch_.at(copies_, lane);
  for (int done = 0; done < count;) {
    const int row = (firstPixel + done) / width;
    const int firstX = (firstPixel + done) % width;
    const int run = std::min(width - firstX, count - done);
    const float* image = images + row / height * convolution_.inputPixels() * convolution_.inputChannels;
    gatherRun(image, row % height, firstX, firstX + run, table + done, count, scratch_.at(zeros_, lane), copies);
    done += run;
  }
  return {.rows = count, .segments = segments_, .segmentLength = segmentLength_, .inputs = table};
}

}  // namespace sigrun::kernels
