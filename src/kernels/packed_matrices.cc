#include "kernels/packed_matrices.h"

#include <algorithm>

#include "core/text.h"
#include "kernels/parallel.h"
#include "kernels/registers.h"

namespace sigrun::kernels {
namespace {

/// Rows that are packed for all panels before the next ones, so that their cache lines are used up while they are in.
constexpr int kRowsPerPass = 32;

void packRows(const float* from, int rowStride, int rows, float* to) {
  for (int row = 0; row < rows; ++row, from += rowStride, to += kPanelWidth) {
    store4(to, load4(from));
    store4(to + 4, load4(from + 4));
  }
}

/// Each column is contiguous. Returns how many rows it has packed.
int packColumns(const float* from, int columnStride, int rows, float* to) {
  int row = 0;
  for (; row + 4 <= rows; row += 4) {
    for (int half = 0; half < kPanelWidth; half += 4) {
      Float4 block[4];
      for (int i = 0; i < 4; ++i) block[i] = load4(from + (half + i) * columnStride + row);
      transpose4x4(block);
      for (int i = 0; i < 4; ++i) store4(to + (row + i) * kPanelWidth + half, block[i]);
    }
  }
  return row;
}

void packBlock(const MatrixLayout& layout, const float* from, int rows, int columns, float* to) {
  if (columns == kPanelWidth && layout.columnStride == 1) return packRows(from, layout.rowStride, rows, to);
  int row = columns == kPanelWidth && layout.rowStride == 1 ? packColumns(from, layout.columnStride, rows, to) : 0;
  for (; row < rows; ++row) {
    for (int column = 0; column < kPanelWidth; ++column) {
      to[row * kPanelWidth + column] =
          column < columns ? from[row * layout.rowStride + column * layout.columnStride] : 0;
    }
  }
}

}  // namespace

std::string MatrixLayout::key() const {
  return concat("panels ", std::vector{matrices, matrixStride, segments, segmentStride, segmentLength, rowStride,
                                       columns, columnStride});
}

void packPanels(const MatrixLayout& layout, const float* plain, int firstPanel, int endPanel, float* packed) {
  const int rowsPerPass = layout.columnStride == 1 ? kRowsPerPass : layout.segmentLength;
  for (int segment = 0; segment < layout.segments; ++segment) {
    for (int row = 0; row < layout.segmentLength; row += rowsPerPass) {
      const float* from = plain + segment * layout.segmentStride + row * layout.rowStride;
      float* to = packed + (segment * layout.segmentLength + row) * kPanelWidth;
      for (int panel = firstPanel; panel < endPanel; ++panel) {
        const int column = panel * kPanelWidth;
        packBlock(layout, from + column * layout.columnStride, std::min(rowsPerPass, layout.segmentLength - row),
                  std::min(kPanelWidth, layout.columns - column), to + panel * layout.panelSize());
      }
    }
  }
}

PackedMatrices::PackedMatrices(const MatrixLayout& layout, const float* plain)
    : layout_(layout), elements_(DataType::kFloat, layout.matrices * layout.packedSize()) {
  for (int matrix = 0; matrix < layout.matrices; ++matrix) {
    float* packed = elements_.data<float>() + matrix * layout.packedSize();
    parallelFor(panelCount(layout.columns), 4 * layout.packedSize(), [&](int64_t begin, int64_t end, int /*lane*/) {
      packPanels(layout, plain + matrix * layout.matrixStride, begin, end, packed);
    });
  }
}

void PackedMatrices::prefetch(int firstPanel, int panels, int matrix) const {
  constexpr int kFloatsPerLine = 16;
  constexpr int kFewestFloats = 4096;
  constexpr int kStreams = 4;
  const int floats = panels * panelSize();
  if (floats < kFewestFloats) return;
  // WebAssembly has no prefetch instruction, but a load that nothing waits for is nearly one.
  const volatile float* first = panel(firstPanel, matrix);
  const int part = floats / kStreams;
  for (int i = 0; i < part; i += kFloatsPerLine) {
    SIGRUN_UNROLL for (int stream = 0; stream < kStreams; ++stream) first[stream * part + i];
  }
}

void PackedMatrices::unpackInto(Tensor& plain) const {
  float* elements = plain.mutableData<float>();
  for (int matrix = 0; matrix < layout_.matrices; ++matrix) {
    for (int column = 0; column < layout_.columns; ++column) {
      const float* from = panel(column / kPanelWidth, matrix) + column % kPanelWidth;
      float* to = elements + matrix * layout_.matrixStride + column * layout_.columnStride;
      for (int segment = 0; segment < layout_.segments; ++segment) {
        for (int row = 0; row < layout_.segmentLength; ++row, from += kPanelWidth) {
          to[segment * layout_.segmentStride + row * layout_.rowStride] = *from;
        }
      }
    }
  }
}

}  // namespace sigrun::kernels
