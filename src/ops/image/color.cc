// Colour spaces, and the adjustments of hue, saturation and contrast.
#include <algorithm>
#include <cmath>

#include "kernels/channel_normalization.h"
#include "ops/image/tables.h"

namespace sigrun::ops {
namespace {

/// A colour by its largest channel, the distance from that to the smallest, and its hue in turns.
template <typename T>
struct HueAndRange {
  static HueAndRange ofRgb(const T* rgb) {
    const T red = rgb[0], green = rgb[1], blue = rgb[2];
    const T value = std::max(red, std::max(green, blue));
    const T range = value - std::min(red, std::min(green, blue));
    if (!(range > 0)) return {0, range, value};
    T sixths = (red - green) / range + 4;
    if (green == value) sixths = (blue - red) / range + 2;
    if (red == value) sixths = (green - blue) / range;
    return {sixths < 0 ? sixths / 6 + 1 : sixths / 6, range, value};
  }

  T saturation() const { return value > 0 ? range / value : 0; }

  void writeRgb(T* rgb) const {
    const T sixths = 6 * hue;
    const auto channel = [&](T share) { return value - range * (1 - std::clamp<T>(share, 0, 1)); };
    rgb[0] = channel(std::abs(sixths - 3) - 1);
    rgb[1] = channel(2 - std::abs(sixths - 2));
    rgb[2] = channel(2 - std::abs(sixths - 4));
  }

  T hue;
  T range;
  T value;
};

void declareSameColors(PrepareContext& op, int leastRank) {
  const TensorType& images = op.input(0);
  require(images.rank() >= leastRank && images.dim(-1) == 3, "the images must have 3 channels and a rank of at least ",
          leastRank, ", got shape ", images.shape());
  op.declareOutput(0, images.dtype(), images.shape());
}

void requireScalarFactor(const PrepareContext& op) {
  require(op.input(1).rank() == 0, "the adjustment must be a scalar, got shape ", op.input(1).shape());
}

template <typename T, typename Convert>
void convertPixels(RunContext& run, Convert convert) {
  const std::span<const T> from = run.input(0).values<T>();
  T* to = run.output(0).mutableData<T>();
  for (size_t i = 0; i < from.size(); i += 3) convert(&from[i], to + i);
}

Computation rgbToHsv(PrepareContext& op) {
  declareSameColors(op, 1);
  return [](RunContext& run) {
    dispatch(kFloatTypes, run.input(0).dtype(), [&]<typename T>() {
      convertPixels<T>(run, [](const T* rgb, T* hsv) {
        const auto color = HueAndRange<T>::ofRgb(rgb);
        hsv[0] = color.hue;
        hsv[1] = color.saturation();
        hsv[2] = color.value;
      });
    });
  };
}

Computation hsvToRgb(PrepareContext& op) {
  declareSameColors(op, 1);
  return [](RunContext& run) {
    dispatch(kFloatTypes, run.input(0).dtype(), [&]<typename T>() {
      convertPixels<T>(run,
                       [](const T* hsv, T* rgb) { HueAndRange<T>{hsv[0], hsv[1] * hsv[2], hsv[2]}.writeRgb(rgb); });
    });
  };
}

Computation adjustHue(PrepareContext& op) {
  declareSameColors(op, 3);
  requireScalarFactor(op);
  return [](RunContext& run) {
    convertPixels<float>(run, [turns = run.input(1).item<float>()](const float* from, float* to) {
      auto color = HueAndRange<float>::ofRgb(from);
      color.hue += turns;
      color.hue -= std::floor(color.hue);
      color.writeRgb(to);
    });
  };
}

Computation adjustSaturation(PrepareContext& op) {
  declareSameColors(op, 3);
  requireScalarFactor(op);
  return [](RunContext& run) {
    convertPixels<float>(run, [factor = run.input(1).item<float>()](const float* from, float* to) {
      auto color = HueAndRange<float>::ofRgb(from);
      color.range = std::clamp(color.saturation() * factor, 0.0f, 1.0f) * color.value;
      color.writeRgb(to);
    });
  };
}

/// Scales each channel of each image about its mean.
Computation adjustContrast(PrepareContext& op) {
  const Shape& shape = op.input(0).shape();
  require(shape.rank() >= 3, "the images must have a rank of at least 3, got shape ", shape);
  requireScalarFactor(op);
  op.declareOutput(0, DataType::kFloat, shape);
  const kernels::ChannelLayout layout{static_cast<int>(shape.product(shape.rank() - 3, shape.rank() - 1)),
                                      static_cast<int>(shape[-1]), 1};
  return [layout](RunContext& run) {
    Tensor scratch(DataType::kFloat, {3, layout.channels});
    float* means = scratch.mutableData<float>();
    float* variances = means + layout.channels;
    float* factors = variances + layout.channels;
    std::fill_n(factors, layout.channels, run.input(1).item<float>());
    const std::span<const float> images = run.input(0).values<float>();
    for (size_t first = 0; first < images.size(); first += size_t(layout.outer) * layout.channels) {
      kernels::channelMoments(layout, &images[first], means, variances);
      kernels::normalizeChannels(layout, &images[first], means, factors, means,
                                 run.output(0).mutableData<float>() + first);
    }
  };
}

}  // namespace

OpTable colorOps() {
  static constexpr OpDefinition kTable[] = {
      {"AdjustContrastv2", adjustContrast},
      {"AdjustHue", adjustHue},
      {"AdjustSaturation", adjustSaturation},
      {"HSVToRGB", hsvToRgb},
      {"RGBToHSV", rgbToHsv},
  };
  return kTable;
}

}  // namespace sigrun::ops
