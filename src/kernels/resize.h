// Resizing of [batch, rows, columns, channels] images. No dimension of an input may be empty.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/memory.h"

namespace sigrun::kernels {

/// How the pixels of the output lie over those of the input.
enum class PixelAlignment {
  /// The first pixels coincide.
  kFirst,
  /// The first pixels coincide, and so do the last.
  kCorners,
  /// The outer edges coincide.
  kHalfPixel,
};

/// It rounds as TensorFlow does, which decides ties between neighbours.
struct ResizeAxis {
  int input = 1;
  int output = 1;
  PixelAlignment alignment = PixelAlignment::kFirst;

  /// Pixels of the input per pixel of the output.
  float scale() const;
  /// Where an output pixel lies, on a scale on which input pixel i lies at i.
  float source(int position) const;
  int nearestSource(int position) const;
};

struct ResizeGeometry {
  int batch = 1;
  ResizeAxis rows;
  ResizeAxis columns;
  int channels = 1;
};

void resizeNearest(const ResizeGeometry& geometry, size_t elementSize, const std::byte* input, std::byte* output);

/// In is float, int8_t or uint8_t. Out is float or In; integers are rounded half away from zero.
template <typename In, typename Out>
void resizeBilinear(const ResizeGeometry& geometry, const In* input, Out* output);

/// For each output pixel along one axis, the weights of a run of input pixels.
class ResamplingFilter {
 public:
  /// Every run starts empty, which gives 0.
  ResamplingFilter(int outputSize, int longestRun);

  /// Returns the run's weights, all 0, for the caller to fill. The run must lie within the input.
  std::span<float> setRun(int position, int first, int count);

  int longestRun() const { return longestRun_; }
  int first(int position) const { return runs_.data<int32_t>()[2 * position]; }
  std::span<const float> weights(int position) const {
    return {weights_.data<float>() + position * longestRun_, size_t(runs_.data<int32_t>()[2 * position + 1])};
  }

 private:
  int longestRun_;
  /// Pairs of first and count.
  Buffer runs_;
  Buffer weights_;
};

/// In is float or uint8_t. The filters take the place of the geometry's alignment.
template <typename In>
void resample(const ResizeGeometry& geometry, const ResamplingFilter& down, const ResamplingFilter& across,
              const In* input, float* output);

struct Crops {
  /// Its batch counts the crops, and its alignment is not used.
  ResizeGeometry geometry;
  bool isNearest = false;
  /// The value of samples that fall outside the image.
  float outside = 0;
};

/// Crop i has its corner pixels at y1, x1, y2, x2 = boxes[4 * i ...] of image sources[i], on a scale on which that
/// image's own are at 0 and 1. In is float or uint8_t.
template <typename In>
void cropAndResize(const Crops& crops, const In* images, const float* boxes, const int32_t* sources, float* output);

}  // namespace sigrun::kernels
