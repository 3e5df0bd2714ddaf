// The resizing ops. Those that read more than the nearest pixels differ only in the filter that they make.
#include "kernels/resize.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "ops/image/pixels.h"
#include "ops/image/tables.h"

namespace sigrun::ops {
namespace {

using kernels::PixelAlignment;
using kernels::ResamplingFilter;
using kernels::ResizeAxis;
using kernels::ResizeGeometry;

/// Checks the images and the size, which are the first two inputs, and declares the output.
ResizeGeometry declareResized(PrepareContext& op, DataType dtype) {
  const Shape& images = op.input(0).shape();
  const Shape resized = resizedShape(op, 1);
  require(images.product(1, 4) != 0, "an image must not be empty, got shape ", images);
  op.declareOutput(0, dtype, resized);

  const bool alignsCorners = op.attrs().flag("align_corners");
  const bool hasHalfPixels = op.attrs().flag("half_pixel_centers");
  require(!(alignsCorners && hasHalfPixels), "align_corners and half_pixel_centers exclude each other");
  PixelAlignment alignment = PixelAlignment::kFirst;
  if (alignsCorners) alignment = PixelAlignment::kCorners;
  if (hasHalfPixels) alignment = PixelAlignment::kHalfPixel;
  return {static_cast<int>(images[0]),
          {static_cast<int>(images[1]), static_cast<int>(resized[1]), alignment},
          {static_cast<int>(images[2]), static_cast<int>(resized[2]), alignment},
          static_cast<int>(images[3])};
}

Computation resizeNearestNeighbor(PrepareContext& op) {
  const DataType dtype = op.input(0).dtype();
  if (!isPlainData(dtype)) failUnsupportedType(dtype);
  return [geometry = declareResized(op, dtype), size = elementSize(dtype)](RunContext& run) {
    kernels::resizeNearest(geometry, size, run.input(0).bytes(), run.output(0).mutableBytes());
  };
}

Computation resizeBilinear(PrepareContext& op) {
  return [geometry = declareResized(op, DataType::kFloat)](RunContext& run) {
    withPixels(run.input(0), run.state(), [&](const auto* pixels) {
      kernels::resizeBilinear(geometry, pixels, run.output(0).mutableData<float>());
    });
  };
}

/// TFLite's ResizeBilinear of int8 or uint8, whose output has the input's dtype.
Computation quantizedResizeBilinear(PrepareContext& op) {
  return [geometry = declareResized(op, op.input(0).dtype())](RunContext& run) {
    dispatch(Types<int8_t, uint8_t>(), run.input(0).dtype(), [&]<typename T>() {
      kernels::resizeBilinear(geometry, run.input(0).data<T>(), run.output(0).mutableData<T>());
    });
  };
}

Computation resampling(const ResizeGeometry& geometry, const ResamplingFilter& down, const ResamplingFilter& across) {
  return [geometry, down, across](RunContext& run) {
    withPixels(run.input(0), run.state(), [&](const auto* pixels) {
      kernels::resample(geometry, down, across, pixels, run.output(0).mutableData<float>());
    });
  };
}

/// Gives an output pixel the weights of the input pixels [begin, end). Those outside the image add to its edge.
void setClampedRun(ResamplingFilter& filter, const ResizeAxis& axis, int position, int64_t begin, int64_t end,
                   FunctionRef<float(int64_t)> weightOf) {
  if (begin >= end) return;
  const auto clamped = [&](int64_t source) { return static_cast<int>(std::clamp<int64_t>(source, 0, axis.input - 1)); };
  const int first = clamped(begin);
  const std::span<float> weights = filter.setRun(position, first, clamped(end - 1) - first + 1);
  for (int64_t source = begin; source < end; ++source) weights[clamped(source) - first] += weightOf(source);
}

/// Like setClampedRun(), but leaves out the pixels outside the image and scales the other weights to a sum of 1.
void setNormalizedRun(ResamplingFilter& filter, const ResizeAxis& axis, int position, int64_t begin, int64_t end,
                      FunctionRef<float(int64_t)> weightOf) {
  begin = std::clamp<int64_t>(begin, 0, axis.input - 1);
  end = std::clamp<int64_t>(end, begin + 1, axis.input);
  const std::span<float> weights = filter.setRun(position, static_cast<int>(begin), static_cast<int>(end - begin));
  float sum = 0;
  for (float& weight : weights) sum += weight = weightOf(begin++);
  const float factor = std::abs(sum) >= 1000 * std::numeric_limits<float>::min() ? 1 / sum : 0;
  for (float& weight : weights) weight *= factor;
}

/// A bound on the pixels that an interval of this length touches, with room for the rounding of its ends.
int longestRunFor(float length, const ResizeAxis& axis) {
  return static_cast<int>(std::min<double>(length + 3 + axis.input * 0x1p-21, axis.input));
}

ResamplingFilter areaFilter(const ResizeAxis& axis) {
  const float scale = axis.scale();
  ResamplingFilter filter(axis.output, longestRunFor(scale, axis));
  for (int position = 0; position < axis.output; ++position) {
    const float from = axis.source(position);
    const float to = axis.source(position + 1);
    setClampedRun(filter, axis, position, static_cast<int64_t>(from), static_cast<int64_t>(std::ceil(to)),
                  [&](int64_t source) {
                    const auto left = static_cast<float>(source);
                    return (std::min(left + 1, to) - std::max(left, from)) / scale;
                  });
  }
  return filter;
}

Computation resizeArea(PrepareContext& op) {
  const ResizeGeometry geometry = declareResized(op, DataType::kFloat);
  return resampling(geometry, areaFilter(geometry.rows), areaFilter(geometry.columns));
}

/// Keys's cubic convolution kernel, whose slope at 1 is `a`.
float keysCubic(float x, float a) {
  if (x >= 2) return 0;
  return x >= 1 ? (((x - 5) * x + 8) * x - 4) * a : ((a + 2) * x - (a + 3)) * x * x + 1;
}

ResamplingFilter bicubicFilter(const ResizeAxis& axis) {
  // TensorFlow looks the weights up in a table of this many steps per pixel.
  constexpr float kSteps = 1024;
  const bool hasHalfPixels = axis.alignment == PixelAlignment::kHalfPixel;
  ResamplingFilter filter(axis.output, 4);
  for (int position = 0; position < axis.output; ++position) {
    const float source = axis.source(position);
    const auto below = static_cast<int64_t>(std::floor(source));
    const float fraction = std::nearbyint((source - std::floor(source)) * kSteps) / kSteps;
    (hasHalfPixels ? setNormalizedRun : setClampedRun)(filter, axis, position, below - 1, below + 3, [&](int64_t tap) {
      return keysCubic(std::abs(static_cast<float>(tap - below) - fraction), hasHalfPixels ? -0.5f : -0.75f);
    });
  }
  return filter;
}

Computation resizeBicubic(PrepareContext& op) {
  const ResizeGeometry geometry = declareResized(op, DataType::kFloat);
  return resampling(geometry, bicubicFilter(geometry.rows), bicubicFilter(geometry.columns));
}

template <int kRadius>
float lanczos(float x) {
  if (x > kRadius) return 0;
  if (x <= 1e-3f) return 1;
  const float angle = std::numbers::pi_v<float> * x;
  return kRadius * std::sin(angle) * std::sin(angle / kRadius) / (angle * angle);
}

float mitchellCubic(float x) {
  if (x >= 2) return 0;
  return (x >= 1 ? ((-7 * x + 36) * x - 60) * x + 32 : (21 * x - 36) * x * x + 16) / 18;
}

float box(float x) {
  if (x == 0.5f) return 0.5f;
  return x < 0.5f ? 1 : 0;
}

struct SamplingKernel {
  std::string_view name;
  float radius;
  float (*weightAt)(float distance);
};

const SamplingKernel& samplingKernel(std::string_view name) {
  static constexpr SamplingKernel kKernels[] = {
      {"lanczos1", 1, lanczos<1>},
      {"lanczos3", 3, lanczos<3>},
      {"lanczos5", 5, lanczos<5>},
      {"gaussian", 1.5f, [](float x) { return x < 1.5f ? std::exp(-2 * x * x) : 0; }},
      {"box", 1, box},
      {"triangle", 1, [](float x) { return std::max(1 - x, 0.0f); }},
      {"keyscubic", 2, [](float x) { return keysCubic(x, -0.5f); }},
      {"mitchellcubic", 2, mitchellCubic},
  };
  const auto* found = std::ranges::find(kKernels, name, &SamplingKernel::name);
  require(found != std::end(kKernels), "unknown kernel_type ", name);
  return *found;
}

ResamplingFilter scalingFilter(const Attributes& attrs, const ResizeAxis& axis, float scale, float translation) {
  const SamplingKernel& kernel = samplingKernel(attrs.text("kernel_type", "lanczos3"));
  require(scale > 0, "the scale must be positive, got ", scale);
  const float step = 1 / scale;
  const float stretch = attrs.flag("antialias", true) ? std::max(step, 1.0f) : 1;
  const auto size = static_cast<float>(axis.input);
  const float reach = std::min(kernel.radius * stretch, size + 1);
  ResamplingFilter filter(axis.output, longestRunFor(2 * reach, axis));
  for (int position = 0; position < axis.output; ++position) {
    const float centre = (static_cast<float>(position) + 0.5f) * step - step * translation;
    if (!(centre >= 0 && centre <= size)) continue;
    setNormalizedRun(filter, axis, position, static_cast<int64_t>(std::ceil(centre - reach - 0.5f)),
                     static_cast<int64_t>(std::floor(centre + reach - 0.5f)) + 1, [&](int64_t source) {
                       return kernel.weightAt(std::abs(static_cast<float>(source) + 0.5f - centre) * (1 / stretch));
                     });
  }
  return filter;
}

Computation scaleAndTranslate(PrepareContext& op) {
  const ResizeGeometry geometry = declareResized(op, DataType::kFloat);
  require(op.input(2).shape() == Shape{2} && op.input(3).shape() == Shape{2},
          "the scale and the translation must have shape [2]");
  const float* scale = op.value(2).data<float>();
  const float* translation = op.value(3).data<float>();
  return resampling(geometry, scalingFilter(op.attrs(), geometry.rows, scale[0], translation[0]),
                    scalingFilter(op.attrs(), geometry.columns, scale[1], translation[1]));
}

}  // namespace

OpTable resizeOps() {
  static constexpr OpDefinition kTable[] = {
      {"ResizeArea", resizeArea},
      {"ResizeBicubic", resizeBicubic},
      {"ResizeBilinear", resizeBilinear},
      {"ResizeNearestNeighbor", resizeNearestNeighbor},
      {"ScaleAndTranslate", scaleAndTranslate},
      {"_QuantizedResizeBilinear", quantizedResizeBilinear},
  };
  return kTable;
}

}  // namespace sigrun::ops
