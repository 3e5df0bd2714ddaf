// Reductions of floats over the middle axis of [outer, length, inner]. They read up to 16 bytes past the input.
#pragma once

#include <cstdint>

namespace sigrun::kernels {

struct AxisSplit {
  int outer = 1;
  int length = 1;
  int inner = 1;
};

enum class Reduction { kSum, kSumOfSquares, kMax, kMin };

/// Writes [outer, inner] results, each divided by `divisor`. Long sums are added pairwise, so their error grows with
/// the logarithm of the length. A NaN makes any result NaN. `split.length` is at least 1.
void reduce(Reduction reduction, const float* input, float* output, const AxisSplit& split, float divisor = 1);

/// The index of the first largest element in each of `rows` rows, or with `isMin`, of the first smallest. As in
/// TensorFlow it is 0 if no element is past the lowest, or highest, finite float.
void findExtremes(bool isMin, const float* input, int64_t* indices, int rows, int length);

}  // namespace sigrun::kernels
