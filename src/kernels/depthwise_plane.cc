#include "kernels/depthwise_plane.h"

#include <algorithm>

#include "kernels/packed_matrices.h"
#include "kernels/registers.h"

namespace sigrun::kernels {
namespace {

/// A window that slides over kCount outputs, so that each input is loaded once for all the taps that read it.
template <int kWidth, int kStride, int kCount>
struct SlidingWindow {
  static constexpr int kOutputs = kCount;
  static constexpr bool kTakesPartialVectors = false;

  [[gnu::always_inline]] static void addRow(const WindowAxis& /*x*/, const float* input, const float* weights,
                                            Float4 (&sums)[kCount]) {
    Float4 taps[kWidth];
    SIGRUN_UNROLL for (int tap = 0; tap < kWidth; ++tap) taps[tap] = load4(weights + tap * kPanelWidth);
    SIGRUN_UNROLL for (int position = 0; position < (kCount - 1) * kStride + kWidth; ++position) {
      const Float4 value = load4(input + position * kPanelWidth);
      SIGRUN_UNROLL for (int output = 0; output < kCount; ++output) {
        const int tap = position - output * kStride;
        if (tap >= 0 && tap < kWidth) sums[output] = multiplyAdd(value, taps[tap], sums[output]);
      }
    }
  }
};

/// Any width, stride and dilation.
template <int kCount>
struct AnyWindow {
  static constexpr int kOutputs = kCount;
  static constexpr bool kTakesPartialVectors = true;

  [[gnu::always_inline]] static void addRow(const WindowAxis& x, const float* input, const float* weights,
                                            Float4 (&sums)[kCount]) {
    const int step = x.stride * kPanelWidth;
    SIGRUN_NO_UNROLL for (int tap = 0; tap < x.kernel; ++tap, input += x.dilation * kPanelWidth) {
      const Float4 weight = load4(weights + tap * kPanelWidth);
      SIGRUN_UNROLL for (int output = 0; output < kCount; ++output) sums[output] =
          multiplyAdd(load4(input + output * step), weight, sums[output]);
    }
  }
};

/// Channels [firstChannel, endChannel) of rows that have at least Window::kOutputs pixels.
template <typename Window>
[[gnu::noinline]] void slide(const DepthwisePlane& plane, int firstChannel, int endChannel) {
  constexpr int kOutputs = Window::kOutputs;
  const WindowAxis& x = plane.x;
  const RegisterEpilogue& epilogue = plane.epilogue;
  SIGRUN_NO_UNROLL for (int row = 0; row < plane.rows; ++row) {
    SIGRUN_NO_UNROLL for (int next = 0; next < x.output; next += kOutputs) {
      // The last tile overlaps the one before it rather than being cut short.
      const int first = std::min(next, x.output - kOutputs);
      SIGRUN_NO_UNROLL for (int channel = firstChannel; channel < endChannel; channel += 4) {
        Float4 sums[kOutputs] = {};
        const float* input = plane.input + first * x.stride * kPanelWidth + channel;
        const float* weights = plane.weights + channel;
        const int* rowOffset = plane.rowOffsets + row * plane.kernelHeight;
        const int* const end = rowOffset + plane.kernelHeight;
        SIGRUN_NO_UNROLL do {
          Window::addRow(x, opaque(input + *rowOffset), opaque(weights), sums);
          weights += x.kernel * kPanelWidth;
        }
        while (++rowOffset != end);

        if (epilogue.scale != nullptr) {
          const Float4 scale = load4(epilogue.scale + channel);
          const Float4 bias = load4(epilogue.bias + channel);
          SIGRUN_UNROLL for (Float4& sum : sums) sum = multiplyAdd(sum, scale, bias);
        }
        if (epilogue.clamps) {
          const Float4 min = loadSplat(&epilogue.min);
          const Float4 max = loadSplat(&epilogue.max);
          SIGRUN_UNROLL for (Float4& sum : sums) sum = atMost(atLeast(sum, min), max);
        }
        const int pixelStride = plane.pixelStride;
        float* output = plane.output + (row * x.output + first) * pixelStride + channel;
        SIGRUN_UNROLL for (const Float4 sum : sums) {
          storeFirst(output, sum, Window::kTakesPartialVectors ? endChannel - channel : 4);
          output = opaque(output + pixelStride);
        }
      }
    }
  }
}

using Slide = void (*)(const DepthwisePlane&, int, int);

/// The tile that repeats the fewest outputs of a row this wide. Images are mostly multiples of 7 or 8 wide.
template <int kWidth, int kStride>
Slide slidingWindowFor(int outputs) {
  if constexpr (kHasFusedMultiplyAdd) {
    const auto computedWith = [&](int tile) { return (outputs + tile - 1) / tile * tile; };
    if constexpr (kWidth <= 5) {
      if (outputs >= 8 && computedWith(8) <= computedWith(7)) return slide<SlidingWindow<kWidth, kStride, 8>>;
    }
    if (outputs >= 7 && 3 * computedWith(7) <= 4 * computedWith(4)) return slide<SlidingWindow<kWidth, kStride, 7>>;
  }
  return slide<SlidingWindow<kWidth, kStride, 4>>;
}

Slide slidingWindowFor(const WindowAxis& x) {
  if (x.dilation != 1 || x.stride > 2 || x.output < 4) return nullptr;
  if (x.kernel == 3) return x.stride == 1 ? slidingWindowFor<3, 1>(x.output) : slidingWindowFor<3, 2>(x.output);
  if (x.kernel == 5) return x.stride == 1 ? slidingWindowFor<5, 1>(x.output) : slidingWindowFor<5, 2>(x.output);
  return x.kernel == 7 && x.stride == 1 ? slidingWindowFor<7, 1>(x.output) : nullptr;
}

}  // namespace

void convolvePlane(const DepthwisePlane& plane) {
  const Slide fast = slidingWindowFor(plane.x);
  const int fastChannels = fast != nullptr ? plane.channels / 4 * 4 : 0;
  if (fastChannels > 0) fast(plane, 0, fastChannels);
  if (fastChannels == plane.channels) return;
  const int outputs = plane.x.output;
  (outputs >= 6   ? slide<AnyWindow<6>>
   : outputs >= 3 ? slide<AnyWindow<3>>
                  : slide<AnyWindow<1>>)(plane, fastChannels, plane.channels);
}

}  // namespace sigrun::kernels
