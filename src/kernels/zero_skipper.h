#pragma once

#include <span>

#include "kernels/gemm.h"
#include "kernels/scratch.h"

namespace sigrun::kernels {

/// Half of what a ReLU gives is zero, and often more. This multiplies only the rest: a row at a time, by a block of
/// weights that fits in the L1 cache. Each sum adds the same products in the same order as multiply() does, so the
/// result has the same bits whichever runs.
class ZeroSkipper {
 public:
  /// Looks at a sample of `input` to decide isFaster(), and if so reserves its scratch.
  ZeroSkipper(int rows, int segmentLength, int columns, std::span<const float> input, Scratch& scratch);

  bool isFaster() const { return isFaster_; }
  /// For up to kMostBlockRows rows. Leaves the work to the dense kernel unless isFaster().
  void multiply(const Gemm& gemm, int lane) const;

 private:
  bool multiplyNonZeros(const Gemm& gemm, int panels, int lane) const;

  const Scratch& scratch_;
  bool isFaster_;
  Scratch::Array<float> weights_;
  Scratch::Array<float> values_;
  Scratch::Array<const float*> weightRows_;
};

}  // namespace sigrun::kernels
