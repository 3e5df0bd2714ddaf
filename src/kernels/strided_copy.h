// The one kernel behind slices, joins, pads, tiles and transposes, for elements of any dtype.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/tensor.h"

namespace sigrun::kernels {

/// Strides are in elements. They may be negative, and `fromStride` may be 0.
struct CopyAxis {
  int64_t count;
  int64_t fromStride;
  int64_t toStride;
};

/// Which elements go where: for each index, `to[toOffset + index . toStrides] = from[fromOffset + index .
/// fromStrides]`.
struct CopyPattern {
  std::vector<CopyAxis> axes;
  int64_t fromOffset = 0;
  int64_t toOffset = 0;

  /// A box of `size` at the origin of both of two dense arrays. All three have the same rank.
  static CopyPattern box(const Shape& size, const Shape& from, const Shape& to);
  /// Axis i of the result is axis `permutation[i]` of `from`. Fails if that is not a permutation.
  static CopyPattern transposition(const Shape& from, std::span<const int64_t> permutation);
  /// Repeats `from` by NumPy's rules. Fails if that cannot give `to`.
  static CopyPattern broadcast(const Shape& from, const Shape& to);

  /// Reads along `axis` at `begin`, `begin + step` and so on.
  CopyPattern& readFrom(int axis, int64_t begin, int64_t step = 1);
  /// Writes along `axis` from `begin` on.
  CopyPattern& writeFrom(int axis, int64_t begin);
  /// Swaps source and destination.
  CopyPattern& invert();
};

/// The shape that CopyPattern::transposition() writes.
Shape permuted(const Shape& from, std::span<const int64_t> permutation);

/// A pattern reduced to its fewest and longest loops. Make it when the shapes are known, and run it many times.
class StridedCopy {
 public:
  StridedCopy(DataType dtype, CopyPattern pattern);

  /// Whether it copies one run of elements in order, so that a view could stand for the result.
  bool isContiguous() const { return loops_.empty(); }

  /// Fails if a tensor has another dtype or is too small. The two may be the same if the regions do not overlap.
  void run(const Tensor& from, Tensor& to) const;
  /// Unchecked, and like run() not for use inside a parallelFor() task.
  void run(const void* from, void* to) const;

  /// Strides are in bytes.
  struct Loop {
    int32_t count;
    int32_t fromStride;
    int32_t toStride;
  };

 private:
  /// The elements [begin, end) hold all that one side touches.
  struct Extent {
    int64_t begin;
    int64_t end;
  };

  void orderLoops();
  void runLoops(std::span<const Loop> loops, const std::byte* from, std::byte* to) const;

  DataType dtype_;
  /// Outermost first. Each turn of the innermost copies one block.
  std::vector<Loop> loops_;
  size_t blockBytes_ = 0;
  int64_t totalBytes_ = 0;
  size_t fromOffsetBytes_ = 0;
  size_t toOffsetBytes_ = 0;
  Extent fromExtent_{};
  Extent toExtent_{};
};

/// A transposed copy, or a view if no element moves. To transpose on every run, keep a StridedCopy.
Tensor transpose(const Tensor& from, std::span<const int64_t> permutation);

}  // namespace sigrun::kernels
