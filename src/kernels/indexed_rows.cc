#include "kernels/indexed_rows.h"

#include <algorithm>

#include "kernels/block_copy.h"
#include "kernels/parallel.h"
#include "kernels/simd.h"

namespace sigrun::kernels {

void gatherRows(DataType dtype, const std::byte* from, int32_t blocks, int32_t rowCount, int32_t rowSize,
                std::span<const int32_t> indices, std::byte* to) {
  const size_t rowBytes = rowSize * elementSize(dtype);
  const size_t count = indices.size();
  if (rowBytes == 0) return;
  const int64_t rows = static_cast<int64_t>(blocks) * count;
  const int64_t cost = isPlainData(dtype) ? rows * rowBytes * kCostPerByte : 0;
  parallelFor(rows, cost, [&](int64_t begin, int64_t end, int /*lane*/) {
    withBlockCopy(dtype, rowBytes, [=](auto copy) {
      const std::byte* block = from + begin / count * rowCount * rowBytes;
      std::byte* target = to + begin * rowBytes;
      size_t first = begin % count;
      for (size_t left = end - begin; left > 0; block += rowCount * rowBytes, first = 0) {
        const auto picked = indices.subspan(first, std::min(left, count - first));
#pragma clang loop unroll(disable) vectorize(disable)
        for (const int32_t index : picked) {
          copy(target, block + index * rowBytes);
          target += rowBytes;
        }
        left -= picked.size();
      }
    });
  });
}

void copyRows(DataType dtype, const RowPairs& pairs, const std::byte* from, std::byte* to) {
  const size_t size = elementSize(dtype);
  withBlockCopy(dtype, pairs.rowSize * size, [=](auto copy) {
    pairs.forEach([=](size_t target, size_t source) { copy(to + target * size, from + source * size); });
  });
}

void addRows(const RowPairs& pairs, const float* from, float* to) {
  pairs.forEach([=, size = pairs.rowSize](size_t target, size_t source) {
    float* sum = to + target;
    const float* term = from + source;
    int left = size;
#pragma clang loop unroll(disable)
    for (; left >= 4; left -= 4, sum += 4, term += 4) store4(sum, load4(sum) + load4(term));
#pragma clang loop unroll(disable) vectorize(disable)
    for (; left > 0; --left) *sum++ += *term++;
  });
}

}  // namespace sigrun::kernels
