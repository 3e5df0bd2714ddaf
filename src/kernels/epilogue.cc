#include "kernels/epilogue.h"

#include "kernels/simd.h"

namespace sigrun::kernels {
namespace {

void applySlopes(float* first, int pixels, int stride, const float* slopes, int channels) {
  const Float4 zero = splat(0);
  for (int channel = 0; channel < channels; channel += 4) {
    const Float4 slope = load4(slopes + channel);
    float* place = first + channel;
    for (int pixel = 0; pixel < pixels; ++pixel, place += stride) {
      const Float4 value = load4(place);
      storeFirst(place, multiplyAdd(atMost(value, zero), slope, atLeast(value, zero)), channels - channel);
    }
  }
}

}  // namespace

RegisterEpilogue Epilogue::inRegisters(int firstChannel) const {
  return {.scale = scale.empty() ? nullptr : scale.data() + firstChannel,
          .bias = bias.empty() ? nullptr : bias.data() + firstChannel,
          .clamps = activation.kind == Activation::Kind::kClamp,
          .min = activation.min,
          .max = activation.max};
}

void Epilogue::finishPixels(float* first, int pixels, int stride, int firstChannel, int channels) const {
  if (!slopes.empty()) return applySlopes(first, pixels, stride, slopes.data() + firstChannel, channels);
  if (stride == channels) return activate(activation, first, first, static_cast<size_t>(pixels) * channels);
  for (int pixel = 0; pixel < pixels; ++pixel, first += stride) activate(activation, first, first, channels);
}

}  // namespace sigrun::kernels
