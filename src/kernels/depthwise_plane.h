// The inner kernel of the depthwise convolution.
#pragma once

#include "kernels/epilogue.h"
#include "kernels/window_axis.h"

namespace sigrun::kernels {

/// Some output rows of up to 8 channels, from padded input rows that hold only those channels, 8 floats a pixel. That
/// makes every offset within a row a constant, and keeps the rows in the L1 cache.
struct DepthwisePlane {
  const float* input;
  /// Where in `input` each row of the window starts, `kernelHeight` entries for each output row.
  const int* rowOffsets;
  int rows;
  int kernelHeight;
  WindowAxis x;
  /// One panel: 8 floats a tap.
  const float* weights;
  int channels;
  RegisterEpilogue epilogue;
  /// Its pixels are `pixelStride` floats apart, row after row.
  float* output;
  int pixelStride;
};

void convolvePlane(const DepthwisePlane& plane);

}  // namespace sigrun::kernels
