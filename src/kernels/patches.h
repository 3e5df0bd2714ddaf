#pragma once

#include "kernels/convolution.h"
#include "kernels/gemm.h"
#include "kernels/scratch.h"

namespace sigrun::kernels {

/// Presents the patches that a convolution reads as the rows of a Gemm. A segment is a whole row of the window where
/// that is contiguous in the image, else one tap. Only the segments that reach over the left or right edge are copied.
class Patches {
 public:
  /// Reserves room for up to `mostPixels` patches at a time.
  Patches(const Convolution& convolution, int mostPixels, Scratch& scratch);

  /// Once the scratch is allocated, for each lane.
  void clearPadding(int lane) const;

  /// A Gemm that has its rows, segments and inputs set, for `count` output pixels from `firstPixel` on, counted over
  /// the whole batch. It holds until the next call for this lane.
  Gemm gather(const float* images, int firstPixel, int count, int lane) const;

 private:
  void gatherRun(const float* image, int outputY, int firstX, int endX, const float** table, int tableStride,
                 const float* zeros, float*& copies) const;
  void copyOverEdge(const float* row, int outputX, float* copy) const;

  const Convolution& convolution_;
  const Scratch& scratch_;
  int tapsPerSegment_;
  int segments_;
  int segmentLength_;
  /// The outputs whose windows lie within the image's width.
  int firstInnerX_;
  int endInnerX_;
  Scratch::Array<const float*> table_;
  Scratch::Array<float> zeros_;
  Scratch::Array<float> copies_;
};

}  // namespace sigrun::kernels
