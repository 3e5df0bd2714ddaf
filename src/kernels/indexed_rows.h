// Loops over rows that an index picks. The caller has checked the indices.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/data_type.h"

namespace sigrun::kernels {

/// `to[block][i] = from[block][indices[i]]`, where each of the blocks of `from` has `rowCount` rows of `rowSize`
/// elements.
void gatherRows(DataType dtype, const std::byte* from, int32_t blocks, int32_t rowCount, int32_t rowSize,
                std::span<const int32_t> indices, std::byte* to);

/// For each i in turn, row `fromRows[i]` goes to row `toRows[i]`, unless that is negative.
struct RowPairs {
  std::span<const int32_t> toRows;
  /// nullptr stands for 0, 1, 2...
  const int32_t* fromRows;
  int32_t rowSize;

  /// Calls `visit(toElement, fromElement)` with the index of each row's first element.
  template <typename Visit>
  [[gnu::always_inline]] void forEach(Visit visit) const {
    const RowPairs pairs = *this;  // A local copy is not read again after each store.
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < pairs.toRows.size(); ++i) {
      const size_t fromRow = pairs.fromRows != nullptr ? pairs.fromRows[i] : i;
      if (pairs.toRows[i] >= 0) visit(static_cast<size_t>(pairs.toRows[i]) * pairs.rowSize, fromRow * pairs.rowSize);
    }
  }
};

void copyRows(DataType dtype, const RowPairs& pairs, const std::byte* from, std::byte* to);
void addRows(const RowPairs& pairs, const float* from, float* to);

}  // namespace sigrun::kernels
