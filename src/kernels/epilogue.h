// What follows the sums of a convolution or a matrix product, while they are still in registers or in the cache:
//
//   output = activation(sum * scale + bias + residual)
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/activation.h"

namespace sigrun::kernels {

/// How many bytes the residual lies after the output, modulo the address space, or 0 if there is none. With it a
/// kernel finds each output's residual without keeping track of a second array.
inline uintptr_t residualDistance(const float* output, const float* residual) {
  return residual == nullptr ? 0 : reinterpret_cast<uintptr_t>(residual) - reinterpret_cast<uintptr_t>(output);
}

inline const float* residualOf(const float* output, uintptr_t distance) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<const float*>(reinterpret_cast<uintptr_t>(output) + distance);
}

/// The part that a kernel does in registers, from one channel on.
struct RegisterEpilogue {
  /// Both nullptr or neither.
  const float* scale = nullptr;
  const float* bias = nullptr;
  bool clamps = false;
  float min = 0;
  float max = 0;
};

struct Epilogue {
  /// Values per channel have this many more after them, so that a whole panel can be read from any channel on.
  static constexpr int kPadding = 8;

  /// Both empty or neither.
  std::vector<float> scale;
  std::vector<float> bias;
  Activation activation;
  /// PReLU, in place of the activation, unless empty.
  std::vector<float> slopes;

  RegisterEpilogue inRegisters(int firstChannel) const;

  /// Does the rest, in place, on `channels` channels from `firstChannel` on of `pixels` pixels, `stride` floats apart.
  void finish(float* first, int pixels, int stride, int firstChannel, int channels) const {
    if (needsFinishing()) finishPixels(first, pixels, stride, firstChannel, channels);
  }
  bool needsFinishing() const { return activation.kind > Activation::Kind::kClamp || !slopes.empty(); }

 private:
  void finishPixels(float* first, int pixels, int stride, int firstChannel, int channels) const;
};

}  // namespace sigrun::kernels
