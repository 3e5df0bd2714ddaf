// The maximum or the mean of each window, which has no dilation. T is float, int8_t or uint8_t.
#pragma once

#include "kernels/volume_window.h"

namespace sigrun::kernels {

/// As in TensorFlow, NaN is skipped, and no result is below the lowest finite T.
template <typename T>
void maxPool(const VolumeWindow& window, const T* input, T* output);

/// Padding does not count towards a mean. Integers are rounded half away from zero, as in TFLite.
template <typename T>
void averagePool(const VolumeWindow& window, const T* input, T* output);

}  // namespace sigrun::kernels
