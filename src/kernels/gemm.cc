#include "kernels/gemm.h"

#include <algorithm>

#include "kernels/packed_matrices.h"
#include "kernels/registers.h"

namespace sigrun::kernels {
namespace {

/// 12 sums, 2 weights and an input fill the 15 registers that engines allot on x86. Without a fused multiply-add the
/// products need registers too.
constexpr int kTileRows = kHasFusedMultiplyAdd ? 6 : 4;

/// The weights of a block stay in the L2 cache while its rows pass over them.
constexpr int kBlockWeightBytes = 256 << 10;
/// The outputs of a block are still in the L1 cache for the activation, if they can be.
constexpr int kBlockOutputBytes = 24 << 10;

/// The sums of kRows rows and 4 * kVectors columns.
template <int kRows, int kVectors>
struct Tile {
  Float4 sums[kRows][kVectors];

  [[gnu::always_inline]] void accumulate(const Gemm& gemm, const float* const* inputs, const float* weights) {
    constexpr int kPanels = (kVectors + 1) / 2;
    const float* rows[kRows];
    SIGRUN_UNROLL for (int row = 0; row < kRows; ++row) rows[row] = inputs[row] + gemm.inputOffset;
    const float* panels[kPanels];
    SIGRUN_UNROLL for (int panel = 0; panel < kPanels; ++panel) panels[panel] = weights + panel * gemm.panelSize;

    const float* const end = weights + gemm.segmentLength * kPanelWidth;
    SIGRUN_NO_UNROLL do {
      Float4 factors[kVectors];
      SIGRUN_UNROLL for (int v = 0; v < kVectors; ++v) factors[v] = load4(panels[v / 2] + v % 2 * 4);
      SIGRUN_UNROLL for (int row = 0; row < kRows; ++row) {
        const Float4 input = loadSplat(rows[row]);
        SIGRUN_UNROLL for (int v = 0; v < kVectors; ++v) sums[row][v] = multiplyAdd(input, factors[v], sums[row][v]);
      }
      SIGRUN_UNROLL for (const float*& row : rows) row = opaque(row + 1);
      SIGRUN_UNROLL for (const float*& panel : panels) panel = opaque(panel + kPanelWidth);
    }
    while (panels[0] != end);
  }

  template <typename Update>
  [[gnu::always_inline]] void updateEach(Update update) {
    SIGRUN_UNROLL for (int v = 0; v < kVectors; ++v) {
      SIGRUN_UNROLL for (int row = 0; row < kRows; ++row) sums[row][v] = update(sums[row][v], row, v);
    }
  }

  [[gnu::always_inline]] void store(const Gemm& gemm, float* const* outputs, int column) {
    const RegisterEpilogue& epilogue = gemm.epilogue;
    if (epilogue.scale != nullptr) {
      const float* scale = opaque(epilogue.scale + column);
      const float* bias = opaque(epilogue.bias + column);
      updateEach([&](Float4 sum, int, int v) { return multiplyAdd(sum, load4(scale + 4 * v), load4(bias + 4 * v)); });
    }
    const ptrdiff_t offset = gemm.outputOffset + column;
    if (gemm.residualDistance != 0) {
      const uintptr_t distance = gemm.residualDistance + offset * sizeof(float);
      updateEach(
          [&](Float4 sum, int row, int v) { return sum + load4(opaque(residualOf(outputs[row], distance)) + 4 * v); });
    }
    if (epilogue.clamps) {
      const Float4 min = loadSplat(&epilogue.min);
      const Float4 max = loadSplat(&epilogue.max);
      updateEach([&](Float4 sum, int, int) { return atMost(atLeast(sum, min), max); });
    }
    const int columnsLeft = gemm.columns - column;
    SIGRUN_UNROLL for (int row = 0; row < kRows; ++row) {
      float* output = opaque(outputs[row] + offset);
      SIGRUN_UNROLL for (int v = 0; v < kVectors; ++v)
          storeFirst(output + 4 * v, sums[row][v], kVectors == 1 ? columnsLeft : 4);
    }
  }
};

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
        const int start = gemm.segmentStarts != nullptr ? gemm.segmentStarts[segment] : segment * gemm.segmentLength;
        tile.accumulate(gemm, opaque(gemm.inputs + segment * gemm.rows + row), weights + start * kPanelWidth);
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
  // Few rows take more columns at once, since it takes 8 independent sums to fill the pipelines.
  if constexpr (kRows <= 2) run.template operator()<8 / kRows>();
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

GemmBlocks::GemmBlocks(int rows, int depth, int columns, int lanes) : rows_(rows), columns_(columns) {
  constexpr int kColumnStep = 4 * kPanelWidth;
  const int fittingColumns = kBlockWeightBytes / static_cast<int>(sizeof(float)) / std::max(depth, 1);
  int parts = divideUp(columns, std::max(fittingColumns, kPanelWidth));
  // With few rows the threads share the columns, so that each reads only its part of the weights.
  if (lanes > 1 && (parts > 1 || rows < 4 * kTileRows * lanes)) parts = divideUp(parts, 2 * lanes) * 2 * lanes;
  const int step = rows <= 2 ? kColumnStep : kPanelWidth;
  columnsPerBlock_ = std::max(1, divideUp(divideUp(columns, std::max(parts, 1)), step)) * step;
  columnBlocks_ = divideUp(columns, columnsPerBlock_);

  int mostRows =
      std::clamp(kBlockOutputBytes / static_cast<int>(sizeof(float)) / columnsPerBlock_, 4 * kTileRows, kMostBlockRows);
  if (lanes > 1 && columnBlocks_ == 1) mostRows = std::min(mostRows, divideUp(rows, 2 * lanes));
  const int tiles = divideUp(rows, kTileRows);
  rowBlocks_ = divideUp(tiles, std::max(1, mostRows / kTileRows));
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
