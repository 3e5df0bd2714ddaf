#include "kernels/gemm.h"

#include <algorithm>

#include "kernels/gemm_tile.h"
#include "kernels/tile_width.h"

namespace sigrun::kernels {
namespace {

/// 12 sums, 2 weights and an input fill the 15 registers that engines allot on x86. Without a fused multiply-add the
/// products need registers too.
constexpr int kTileRows = kHasFusedMultiplyAdd ? 6 : 4;

/// The weights of a block stay in the L2 cache while its rows pass over them.
constexpr int kBlockWeights = 64 << 10;
/// The outputs of a block are still in the L1 cache for the activation, if they can be.
constexpr int kBlockOutputs = 6 << 10;
/// Partial sums pass through the outputs, which then stay in the L2 cache.
constexpr int kMostColumnsSkippingZeros = 1024;

/// Rows [firstRow, endRow) and columns [firstColumn, endColumn). Only a tile of one vector can be cut short.
template <int kRows, int kVectors>
[[gnu::noinline]] void multiplyTiles(const Gemm& gemm, int firstRow, int endRow, int firstColumn, int endColumn) {
  SIGRUN_NO_UNROLL for (int row = firstRow; row < endRow; row += kRows) {
    SIGRUN_NO_UNROLL for (int column = firstColumn; column < endColumn; column += 4 * kVectors) {
      const auto place = static_cast<unsigned>(column);
      const float* weights =
          gemm.weights + place / kPanelWidth * gemm.panelSize + (kVectors == 1 ? place % kPanelWidth : 0);
      Tile<kRows, kVectors> tile{};
      int segment = 0;
      SIGRUN_NO_UNROLL do {
        tile.accumulate(gemm, opaque(gemm.inputs + segment * gemm.rows + row),
                        weights + gemm.segmentStart(segment) * kPanelWidth);
      }
      while (++segment < gemm.segments);
      tile.store(gemm, opaque(gemm.outputs + row), column);
    }
  }
}

template <int kRows>
void multiplyRows(const Gemm& gemm, int firstRow, int endRow) {
  int column = 0;
  const auto run = [&]<int kVectors>() {
    const int left = gemm.columns - column;
    const int end = column + (kVectors == 1 ? left : left - left % (4 * kVectors));
    if (end > column) multiplyTiles<kRows, kVectors>(gemm, firstRow, endRow, column, end);
    column = end;
  };
  // Few rows take more columns at once, since it takes 8 independent sums to fill the FMA pipelines.
  if constexpr (kRows <= 2) run.template operator()<(kHasFusedMultiplyAdd ? 8 / kRows : 4)>();
  if constexpr (kRows >= kTileRows - 1) {
    if (usesWideTiles()) run.template operator()<4>();
  }
  run.template operator()<2>();
  run.template operator()<1>();
}

template <int kRows = kTileRows>
void multiplyInTilesOf(int tileRows, const Gemm& gemm, int firstRow, int endRow) {
  if (tileRows == kRows) return multiplyRows<kRows>(gemm, firstRow, endRow);
  if constexpr (kRows > 1) multiplyInTilesOf<kRows - 1>(tileRows, gemm, firstRow, endRow);
}

int divideUp(int count, int divisor) { return count / divisor + (count % divisor != 0 ? 1 : 0); }

}  // namespace

void multiply(const Gemm& gemm) {
  if (gemm.rows == 0) return;
  // Tiles of nearly equal height, since a last tile of a row or two would wait on its own sums.
  const int tiles = divideUp(gemm.rows, kTileRows);
  const int height = gemm.rows / tiles;
  const int inTallerTiles = gemm.rows % tiles * (height + 1);
  if (inTallerTiles > 0) multiplyInTilesOf(height + 1, gemm, 0, inTallerTiles);
  multiplyInTilesOf(height, gemm, inTallerTiles, gemm.rows);
}

GemmBlocks::GemmBlocks(int rows, int depth, int columns, int lanes, bool skipsZeros) : rows_(rows), columns_(columns) {
  const int fittingColumns = skipsZeros ? kMostColumnsSkippingZeros : kBlockWeights / std::max(depth, 1);
  int parts = divideUp(columns, std::max(fittingColumns, kPanelWidth));
  // With few rows the threads share the columns, so that each reads only its part of the weights.
  if (lanes > 1 && skipsZeros && rows < kMostBlockRows * lanes) parts = divideUp(parts, lanes) * lanes;
  if (lanes > 1 && !skipsZeros && (parts > 1 || rows < 4 * kTileRows * lanes))
    parts = divideUp(parts, 2 * lanes) * 2 * lanes;
  const int step = rows <= 2 ? 4 * kPanelWidth : kPanelWidth;
  columnsPerBlock_ = std::max(1, divideUp(divideUp(columns, std::max(parts, 1)), step)) * step;
  columnBlocks_ = divideUp(columns, columnsPerBlock_);

  int mostRows =
      skipsZeros ? kMostBlockRows : std::clamp(kBlockOutputs / columnsPerBlock_, 4 * kTileRows, kMostBlockRows);
  if (lanes > 1 && !skipsZeros && columnBlocks_ == 1) mostRows = std::min(mostRows, divideUp(rows, 2 * lanes));
  const int tiles = divideUp(rows, kTileRows);
  rowBlocks_ = divideUp(tiles, std::max(1, mostRows / kTileRows));
  if (columnBlocks_ == 1 && rowBlocks_ > 1) rowBlocks_ = std::min(tiles, divideUp(rowBlocks_, lanes) * lanes);
  rowsPerBlock_ = divideUp(tiles, std::max(rowBlocks_, 1)) * kTileRows;
}

GemmBlock GemmBlocks::operator[](int64_t index) const {
  const int64_t tiles = divideUp(rows_, kTileRows);
  const auto rowAt = [&](int64_t block) {
    return static_cast<int>(std::min<int64_t>(tiles * block / rowBlocks_ * kTileRows, rows_));
  };
  const int64_t rowBlock = index % rowBlocks_;
  const int firstColumn = static_cast<int>(index / rowBlocks_) * columnsPerBlock_;
  return {rowAt(rowBlock), rowAt(rowBlock + 1) - rowAt(rowBlock), firstColumn,
          std::min(columnsPerBlock_, columns_ - firstColumn)};
}

}  // namespace sigrun::kernels
