#include "kernels/strided_copy.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "core/error.h"
#include "kernels/block_copy.h"
#include "kernels/parallel.h"
#include "kernels/simd.h"

namespace sigrun::kernels {
namespace {

using Loop = StridedCopy::Loop;

/// Each loop at least doubles the elements, of which there are fewer than 2^31.
constexpr int kMaxLoops = 31;
constexpr size_t kCacheLine = 64;
/// The side of the squares that a transpose works through, so that both arrays' lines stay in cache.
constexpr int kTileSide = 32;

/// The two innermost loops.
struct Plane {
  Loop rows;
  Loop columns;
  const std::byte* from;
  std::byte* to;

  Plane tile(int row, int rowCount, int column, int columnCount) const {
    return {{rowCount, rows.fromStride, rows.toStride},
            {columnCount, columns.fromStride, columns.toStride},
            from + row * rows.fromStride + column * columns.fromStride,
            to + row * rows.toStride + column * columns.toStride};
  }
};

void copyBlocks(const Plane& plane, DataType dtype, size_t blockBytes) {
  const bool isNarrow = plane.columns.count <= 4 && plane.rows.count > plane.columns.count && blockBytes <= 16;
  const Loop outer = isNarrow ? plane.columns : plane.rows;
  const Loop inner = isNarrow ? plane.rows : plane.columns;
  withBlockCopy(dtype, blockBytes, [=, from = plane.from, to = plane.to](auto copy) {
#pragma clang loop unroll(disable)
    for (int i = 0; i < outer.count; ++i) {
      const std::byte* source = from + i * outer.fromStride;
      std::byte* target = to + i * outer.toStride;
#pragma clang loop unroll(disable) vectorize(disable)
      for (int left = inner.count; left > 0; --left, source += inner.fromStride, target += inner.toStride) {
        copy(target, source);
      }
    }
  });
}

/// Each row, of 16 bytes or more, repeats one block of 1, 2, 4 or 8 bytes.
void fillRows(const Plane& plane, size_t blockBytes) {
  const size_t last = plane.columns.count * blockBytes - 16;
  for (int row = 0; row < plane.rows.count; ++row) {
    const std::byte* from = plane.from + row * plane.rows.fromStride;
    std::byte* to = plane.to + row * plane.rows.toStride;
    const v128_t value = blockBytes == 4   ? wasm_v128_load32_splat(from)
                         : blockBytes == 1 ? wasm_v128_load8_splat(from)
                         : blockBytes == 8 ? wasm_v128_load64_splat(from)
                                           : wasm_v128_load16_splat(from);
    for (size_t offset = 0; offset < last; offset += 16) wasm_v128_store(to + offset, value);
    wasm_v128_store(to + last, value);
  }
}

/// Transposes 4-byte blocks, four by four. There are at least four columns. With fewer than four rows it reads past
/// them, which buffers allow.
void transposeWords(const Plane& plane) {
  const int rowCount = plane.rows.count;
  const int columnCount = plane.columns.count;
  const int32_t fromStride = plane.columns.fromStride;
  const int32_t toStride = plane.rows.toStride;
  for (int nextRow = 0; nextRow < rowCount; nextRow += 4) {
    // The last square of a side overlaps the one before.
    const int row = std::max(0, std::min(nextRow, rowCount - 4));
#pragma clang loop unroll(disable)
    for (int nextColumn = 0; nextColumn < columnCount; nextColumn += 4) {
      const int column = std::min(nextColumn, columnCount - 4);
      const std::byte* from = plane.from + row * 4 + column * fromStride;
      std::byte* to = plane.to + row * toStride + column * 4;
      const v128_t a = wasm_v128_load(from);
      const v128_t b = wasm_v128_load(from + fromStride);
      const v128_t c = wasm_v128_load(from + 2 * fromStride);
      const v128_t d = wasm_v128_load(from + 3 * fromStride);
      const v128_t lowAB = wasm_i32x4_shuffle(a, b, 0, 4, 1, 5);
      const v128_t lowCD = wasm_i32x4_shuffle(c, d, 0, 4, 1, 5);
      const v128_t highAB = wasm_i32x4_shuffle(a, b, 2, 6, 3, 7);
      const v128_t highCD = wasm_i32x4_shuffle(c, d, 2, 6, 3, 7);
      wasm_v128_store(to, wasm_i64x2_shuffle(lowAB, lowCD, 0, 2));
      if (rowCount > 1) wasm_v128_store(to + toStride, wasm_i64x2_shuffle(lowAB, lowCD, 1, 3));
      if (rowCount > 2) wasm_v128_store(to + 2 * toStride, wasm_i64x2_shuffle(highAB, highCD, 0, 2));
      if (rowCount > 3) wasm_v128_store(to + 3 * toStride, wasm_i64x2_shuffle(highAB, highCD, 1, 3));
    }
  }
}

void transposeByTiles(const Plane& plane, DataType dtype, size_t blockBytes) {
  // A narrow plane takes longer tiles, of the same area.
  const int tileRows = kTileSide * kTileSide / std::min(plane.columns.count, kTileSide);
  const int tileColumns = kTileSide * kTileSide / std::min(plane.rows.count, kTileSide);
  for (int row = 0, rows = 0; row < plane.rows.count; row += rows) {
    rows = std::min(tileRows, plane.rows.count - row);
    for (int column = 0, columns = 0; column < plane.columns.count; column += columns) {
      columns = std::min(tileColumns, plane.columns.count - column);
      const Plane tile = plane.tile(row, rows, column, columns);
      if (blockBytes == 4 && columns >= 4) {
        transposeWords(tile);
      } else {
        copyBlocks(tile, dtype, blockBytes);
      }
    }
  }
}

void copyPlane(const Plane& plane, DataType dtype, size_t blockBytes) {
  if (isPlainData(dtype) && blockBytes < kCacheLine && plane.columns.toStride == blockBytes) {
    const bool isSplat = plane.columns.fromStride == 0 && 8 % blockBytes == 0;
    if (isSplat && plane.columns.count * blockBytes >= 16) return fillRows(plane, blockBytes);
    if (plane.rows.fromStride == blockBytes) return transposeByTiles(plane, dtype, blockBytes);
  }
  copyBlocks(plane, dtype, blockBytes);
}

/// Leaves axes of two elements or more, in the order of the destination, with neighbours joined where they can be.
void simplify(CopyPattern& pattern) {
  std::vector<CopyAxis>& axes = pattern.axes;
  size_t kept = 0;
  for (CopyAxis axis : axes) {
    if (axis.count == 1) continue;
    if (axis.toStride < 0) {
      pattern.fromOffset += (axis.count - 1) * axis.fromStride;
      pattern.toOffset += (axis.count - 1) * axis.toStride;
      axis = {axis.count, -axis.fromStride, -axis.toStride};
    }
    size_t place = kept++;
    for (; place > 0 && axes[place - 1].toStride < axis.toStride; --place) axes[place] = axes[place - 1];
    axes[place] = axis;
  }
  size_t joined = 0;
  for (const CopyAxis axis : std::span(axes).first(kept)) {
    CopyAxis* outer = joined > 0 ? &axes[joined - 1] : nullptr;
    if (outer != nullptr && outer->fromStride == axis.count * axis.fromStride &&
        outer->toStride == axis.count * axis.toStride) {
      *outer = {outer->count * axis.count, axis.fromStride, axis.toStride};
    } else {
      axes[joined++] = axis;
    }
  }
  axes.erase(axes.begin() + joined, axes.end());
}

}  // namespace

CopyPattern CopyPattern::box(const Shape& size, const Shape& from, const Shape& to) {
  CopyPattern pattern{std::vector<CopyAxis>(size.rank())};
  int64_t fromStride = 1;
  int64_t toStride = 1;
  for (int axis = size.rank() - 1; axis >= 0; --axis) {
    pattern.axes[axis] = {size[axis], fromStride, toStride};
    // Only an empty array can have strides past the limit.
    fromStride = std::min(fromStride * from[axis], limits::kTensorElements);
    toStride = std::min(toStride * to[axis], limits::kTensorElements);
  }
  return pattern;
}

Shape permuted(const Shape& from, std::span<const int64_t> permutation) {
  require(permutation.size() == from.rank(), "shape ", from, " needs a permutation of ", from.rank(), " axes, got ",
          permutation.size());
  Shape to;
  std::array<bool, limits::kRank> isTaken{};
  for (const int64_t axis : permutation) {
    require(!std::exchange(isTaken[from.resolveAxis(axis)], true), "the permutation repeats axis ", axis);
    to.append(from[axis]);
  }
  return to;
}

CopyPattern CopyPattern::transposition(const Shape& from, std::span<const int64_t> permutation) {
  const Shape to = permuted(from, permutation);
  const CopyPattern source = box(from, from, from);
  CopyPattern pattern = box(to, to, to);
  for (int axis = 0; axis < to.rank(); ++axis) {
    pattern.axes[axis].fromStride = source.axes[from.resolveAxis(permutation[axis])].fromStride;
  }
  return pattern;
}

CopyPattern CopyPattern::broadcast(const Shape& from, const Shape& to) {
  require(broadcastShapes(from, to) == to, "cannot broadcast shape ", from, " to ", to);
  Shape aligned = from;
  while (aligned.rank() < to.rank()) aligned.insert(0, 1);
  CopyPattern pattern = box(to, aligned, to);
  for (int axis = 0; axis < to.rank(); ++axis) {
    if (aligned[axis] == 1) pattern.axes[axis].fromStride = 0;
  }
  return pattern;
}

CopyPattern& CopyPattern::readFrom(int axis, int64_t begin, int64_t step) {
  fromOffset += begin * axes[axis].fromStride;
  // The step of a single element is never taken, and may be too large to multiply.
  if (axes[axis].count > 1) axes[axis].fromStride *= step;
  return *this;
}

CopyPattern& CopyPattern::writeFrom(int axis, int64_t begin) {
  toOffset += begin * axes[axis].toStride;
  return *this;
}

CopyPattern& CopyPattern::invert() {
  for (CopyAxis& axis : axes) std::swap(axis.fromStride, axis.toStride);
  std::swap(fromOffset, toOffset);
  return *this;
}

StridedCopy::StridedCopy(DataType dtype, CopyPattern pattern) : dtype_(dtype) {
  if (std::ranges::any_of(pattern.axes, [](const CopyAxis& axis) { return axis.count <= 0; })) return;
  const auto size = static_cast<int64_t>(elementSize(dtype));
  totalBytes_ = size;
  for (const CopyAxis& axis : pattern.axes) {
    if (axis.count > limits::kTensorBytes / totalBytes_) {
      fail(ErrorCode::kLimit, "a tensor may have at most ", limits::kTensorBytes, " bytes");
    }
    totalBytes_ *= axis.count;
  }

  simplify(pattern);
  fromOffsetBytes_ = pattern.fromOffset * size;
  toOffsetBytes_ = pattern.toOffset * size;
  fromExtent_ = {pattern.fromOffset, pattern.fromOffset + 1};
  toExtent_ = {pattern.toOffset, pattern.toOffset + 1};
  blockBytes_ = size;
  for (const CopyAxis& axis : pattern.axes) {
    (axis.fromStride < 0 ? fromExtent_.begin : fromExtent_.end) += (axis.count - 1) * axis.fromStride;
    toExtent_.end += (axis.count - 1) * axis.toStride;
    if (&axis == &pattern.axes.back() && axis.fromStride == 1 && axis.toStride == 1) {
      blockBytes_ *= axis.count;
    } else {
      loops_.push_back({static_cast<int32_t>(axis.count), static_cast<int32_t>(axis.fromStride * size),
                        static_cast<int32_t>(axis.toStride * size)});
    }
  }
  orderLoops();
}

/// Small blocks would each use part of a cache line of the source. The loop that reads their neighbours goes next to
/// the innermost, which makes the two a transpose.
void StridedCopy::orderLoops() {
  if (blockBytes_ >= kCacheLine || loops_.size() < 3 || loops_.back().fromStride == 0) return;
  const auto innermost = loops_.end() - 1;
  for (auto loop = loops_.begin(); loop + 1 != innermost; ++loop) {
    if (loop->fromStride == blockBytes_) std::swap(loop[0], loop[1]);
  }
}

void StridedCopy::run(const Tensor& from, Tensor& to) const {
  require(from.dtype() == dtype_ && to.dtype() == dtype_, "cannot copy ", from.type(), " to ", to.type());
  require(
      fromExtent_.begin >= 0 && fromExtent_.end <= from.size() && toExtent_.begin >= 0 && toExtent_.end <= to.size(),
      "a copy from ", from.type(), " to ", to.type(), " is out of bounds");
  run(from.bytes(), to.mutableBytes());
}

void StridedCopy::run(const void* from, void* to) const {
  if (totalBytes_ == 0) return;
  const std::byte* source = static_cast<const std::byte*>(from) + fromOffsetBytes_;
  std::byte* target = static_cast<std::byte*>(to) + toOffsetBytes_;
  const int64_t cost = totalBytes_ * kCostPerByte;
  if (!isPlainData(dtype_) || laneCount(cost) == 1) return runLoops(loops_, source, target);

  if (loops_.empty()) {
    return parallelFor(totalBytes_, cost, [&](int64_t begin, int64_t end, int /*lane*/) {
      std::memcpy(target + begin, source + begin, end - begin);
    });
  }
  // Threads share the outermost loop that is long enough, else the longest.
  constexpr int kLongEnough = 32;
  size_t shared = 0;
  for (size_t i = 1; i < loops_.size() && loops_[shared].count < kLongEnough; ++i) {
    if (loops_[i].count > loops_[shared].count) shared = i;
  }
  parallelFor(loops_[shared].count, cost, [&](int64_t begin, int64_t end, int /*lane*/) {
    std::array<Loop, kMaxLoops> part;
    std::ranges::copy(loops_, part.begin());
    part[shared].count = static_cast<int32_t>(end - begin);
    runLoops({part.data(), loops_.size()}, source + begin * part[shared].fromStride,
             target + begin * part[shared].toStride);
  });
}

void StridedCopy::runLoops(std::span<const Loop> loops, const std::byte* from, std::byte* to) const {
  constexpr Loop kOnce{1, 0, 0};
  if (loops.size() <= 2) {
    const Plane plane{loops.size() == 2 ? loops.front() : kOnce, loops.empty() ? kOnce : loops.back(), from, to};
    return copyPlane(plane, dtype_, blockBytes_);
  }
  const Loop outer = loops.front();
  for (int i = 0; i < outer.count; ++i)
    runLoops(loops.subspan(1), from + i * outer.fromStride, to + i * outer.toStride);
}

Tensor transpose(const Tensor& from, std::span<const int64_t> permutation) {
  const Shape shape = permuted(from.shape(), permutation);
  const StridedCopy copy(from.dtype(), CopyPattern::transposition(from.shape(), permutation));
  if (copy.isContiguous()) return from.reshaped(shape);
  Tensor to(from.dtype(), shape);
  copy.run(from, to);
  return to;
}

}  // namespace sigrun::kernels
