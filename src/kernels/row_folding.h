// Folding one row of floats into a number, for the kernels that reduce or normalise rows.
#pragma once

#include "kernels/simd_math.h"

namespace sigrun::kernels {

SIGRUN_INLINE Float4 plus(Float4 a, Float4 b) { return a + b; }

/// Combines the four lanes, and gives the result in each.
template <typename Combine>
SIGRUN_INLINE Float4 combineLanes(Float4 lanes, Combine combine) {
  lanes = combine(lanes, __builtin_shufflevector(lanes, lanes, 2, 3, 0, 1));
  return combine(lanes, __builtin_shufflevector(lanes, lanes, 1, 0, 3, 2));
}

/// Combines `termAt(offset)` over a row of `length` floats, and gives the result in each lane. `termAt` is called once
/// for each multiple of 4 below `length`; lanes past the row's end are ignored.
template <typename TermAt, typename Combine>
SIGRUN_INLINE Float4 foldRow(int length, Float4 identity, TermAt termAt, Combine combine) {
  Float4 total = identity;
  int offset = 0;
#pragma clang loop unroll(disable)
  for (; offset <= length - 16; offset += 16) {
    const Float4 low = combine(termAt(offset), termAt(offset + 4));
    total = combine(total, combine(low, combine(termAt(offset + 8), termAt(offset + 12))));
  }
#pragma clang loop unroll(disable)
  for (; offset < length; offset += 4) total = combine(total, keepFirst(termAt(offset), length - offset, identity));
  return combineLanes(total, combine);
}

/// Like foldRow() with addition, but the sums of stretches are added as doubles, so long rows lose no accuracy.
template <typename TermAt>
SIGRUN_INLINE float sumRow(int length, TermAt termAt) {
  constexpr int kStretch = 1024;
  double total = 0;
#pragma clang loop unroll(disable)
  for (int start = 0; start < length; start += kStretch) {
    const int count = length - start < kStretch ? length - start : kStretch;
    total += foldRow(count, hoisted(0), [&](int offset) { return termAt(start + offset); }, plus)[0];
  }
  return static_cast<float>(total);
}

}  // namespace sigrun::kernels
