#pragma once

namespace sigrun::kernels {

/// A window sliding along one axis. Tap `k` of output `o` reads input `o * stride + k * dilation - padBefore`.
/// All such positions, padding included, fit in an int.
struct WindowAxis {
  int input = 1;
  int output = 1;
  int kernel = 1;
  int stride = 1;
  int dilation = 1;
  int padBefore = 0;
  int padAfter = 0;

  /// How many inputs the window spans.
  int extent() const { return (kernel - 1) * dilation + 1; }
  int inputAt(int outputIndex, int tap) const { return outputIndex * stride + tap * dilation - padBefore; }
  bool isInside(int inputIndex) const { return inputIndex >= 0 && inputIndex < input; }
};

}  // namespace sigrun::kernels
