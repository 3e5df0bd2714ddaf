// The one form in which float weights are kept, whichever kernel reads them.
#pragma once

#include <cstdint>
#include <string>

#include "core/constant.h"
#include "core/memory.h"

namespace sigrun::kernels {

/// Columns are stored in panels of this many, each panel row by row. The last panel is filled up with zeros.
constexpr int kPanelWidth = 8;

constexpr int panelCount(int columns) { return (columns + kPanelWidth - 1) / kPanelWidth; }

/// Where the elements of one or more matrices are in a plain array. A matrix has `segments * segmentLength` rows: for
/// a filter, its taps times its input channels.
struct MatrixLayout {
  int matrices = 1;
  int matrixStride = 0;
  int segments = 1;
  int segmentStride = 0;
  int segmentLength = 0;
  int rowStride = 0;
  int columns = 0;
  int columnStride = 1;

  int rows() const { return segments * segmentLength; }
  int panelSize() const { return rows() * kPanelWidth; }
  int64_t packedSize() const { return int64_t{rows()} * kPanelWidth * panelCount(columns); }
  /// Names the arrangement, for Constant::findPacked().
  std::string key() const;
};

/// Packs the panels [firstPanel, endPanel) of the matrix at `plain` into their places from `packed` on.
void packPanels(const MatrixLayout& layout, const float* plain, int firstPanel, int endPanel, float* packed);

class PackedMatrices final : public PackedTensor {
 public:
  PackedMatrices(const MatrixLayout& layout, const float* plain);

  const float* panel(int index, int matrix = 0) const {
    return elements_.data<float>() + matrix * layout_.packedSize() + index * layout_.panelSize();
  }
  int panelSize() const { return layout_.panelSize(); }

  /// Brings panels into the cache, unless they are so few that they likely are. A tile that meets them in main memory
  /// has only a few lines under way at a time, and gets a quarter of the bandwidth that this does.
  void prefetch(int firstPanel, int panels, int matrix = 0) const;

  void unpackInto(Tensor& plain) const override;

 private:
  MatrixLayout layout_;
  Buffer elements_;
};

}  // namespace sigrun::kernels
