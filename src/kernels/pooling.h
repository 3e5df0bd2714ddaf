// Reductions of each place of a sliding window. T is float, int8_t or uint8_t, and a pool's window has no dilation.
#pragma once

#include "kernels/volume_window.h"

namespace sigrun::kernels {

/// As in TensorFlow, NaN is skipped, and no result is below the lowest finite T.
template <typename T>
void maxPool(const VolumeWindow& window, const T* input, T* output);

/// Padding does not count towards a mean. Integers are rounded half away from zero, as in TFLite.
template <typename T>
void averagePool(const VolumeWindow& window, const T* input, T* output);

/// Grey-scale dilation: the largest sum of a pixel and the height of its tap. `heights` is [taps, channels].
void dilate(const VolumeWindow& window, const float* input, const float* heights, float* output);

}  // namespace sigrun::kernels
