// The inner kernel of every float convolution and matrix product.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/epilogue.h"
#include "kernels/packed_matrices.h"

namespace sigrun::kernels {

/// Rows times packed panels. Rows are reached through tables of pointers, and each may lie in several segments, so the
/// same loop serves strided matrices, the patches of an image and padded buffers without a copy.
struct Gemm {
  int rows = 0;
  int segments = 1;
  /// At least 1.
  int segmentLength = 0;
  /// Segment `s` of row `r` starts at `inputs[s * rows + r] + inputOffset`.
  const float* const* inputs = nullptr;
  ptrdiff_t inputOffset = 0;
  /// The row of the weights at which each segment starts, or nullptr if they follow each other.
  const int* segmentStarts = nullptr;

  /// The first panel, the floats from one panel to the next, and how many columns to compute.
  const float* weights = nullptr;
  int panelSize = 0;
  int columns = 0;

  /// Row `r` goes to `outputs[r] + outputOffset`.
  float* const* outputs = nullptr;
  ptrdiff_t outputOffset = 0;

  RegisterEpilogue epilogue;
  /// See residualDistance().
  uintptr_t residualDistance = 0;

  int segmentStart(int segment) const {
    return segmentStarts != nullptr ? segmentStarts[segment] : segment * segmentLength;
  }
};

void multiply(const Gemm& gemm);

/// Whether multiplyNarrow() takes such a product, and is faster. It rounds differently, so ask for the whole product,
/// not for one thread's part.
bool isNarrow(int segments, int segmentLength, int columns);
void multiplyNarrow(const Gemm& gemm);

/// A part of a product that suits the caches. Its first column starts a panel.
struct GemmBlock {
  int firstRow;
  int rows;
  int firstColumn;
  int columns;

  int firstPanel() const { return firstColumn / kPanelWidth; }
  /// Whether it is the first to use its weights, and uses them often enough for a prefetch to pay.
  bool wantsPrefetch() const { return firstRow == 0 && rows > 2; }
};

constexpr int kMostBlockRows = 96;

/// Cuts a product of `rows` by `depth` by `columns` into blocks, for `lanes` threads.
class GemmBlocks {
 public:
  /// The kernel that skips zeros keeps its own work in the cache, and wants its blocks as large as they can be.
  GemmBlocks(int rows, int depth, int columns, int lanes, bool skipsZeros = false);

  int64_t count() const { return int64_t{rowBlocks_} * columnBlocks_; }
  GemmBlock operator[](int64_t index) const;
  int mostRows() const { return rowsPerBlock_; }

 private:
  int rows_;
  int columns_;
  int rowsPerBlock_;
  int rowBlocks_;
  int columnsPerBlock_;
  int columnBlocks_;
};

}  // namespace sigrun::kernels
