#include "kernels/reduction.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "kernels/parallel.h"
#include "kernels/row_folding.h"

namespace sigrun::kernels {
namespace {

/// Reading one element, in multiply-adds.
constexpr int64_t kElementCost = 4;
/// The columns that one task reduces.
constexpr int kStripColumns = 128;
/// More rows than this are reduced in halves.
constexpr int kPairwiseRows = 128;

template <Reduction kReduction>
struct Reducer {
  static constexpr bool kIsSum = kReduction == Reduction::kSum || kReduction == Reduction::kSumOfSquares;

  SIGRUN_INLINE static Float4 identity() {
    return hoisted(kIsSum ? 0 : kReduction == Reduction::kMax ? -kInfinity : kInfinity);
  }

  SIGRUN_INLINE static Float4 termAt(const float* from) {
    const Float4 x = load4(from);
    return kReduction == Reduction::kSumOfSquares ? x * x : x;
  }

  SIGRUN_INLINE static Float4 combine(Float4 a, Float4 b) {
    return kIsSum ? a + b : kReduction == Reduction::kMax ? maximum(a, b) : minimum(a, b);
  }

  static void reduceRows(const float* input, float* output, int rows, int length, float divisor) {
    for (int row = 0; row < rows; ++row, input += length) {
      const auto term = [&](int offset) { return termAt(input + offset); };
      if constexpr (kIsSum) {
        output[row] = sumRow(length, term) / divisor;
      } else {
        output[row] = foldRow(length, identity(), term, combine)[0] / divisor;
      }
    }
  }

  /// Writes `columns` totals, rounded up to whole vectors.
  static void reduceColumns(const float* input, float* totals, int rows, int columns, int stride) {
    if (rows > kPairwiseRows) {
      const int half = rows / 2;
      float others[kStripColumns];
      reduceColumns(input, totals, half, columns, stride);
      reduceColumns(input + half * stride, others, rows - half, columns, stride);
      for (int i = 0; i < columns; i += 4) store4(totals + i, combine(load4(totals + i), load4(others + i)));
      return;
    }
    int column = 0;
    for (; column + 16 <= columns; column += 16) {
      Float4 sums[4] = {identity(), identity(), identity(), identity()};
      const float* from = input + column;
#pragma clang loop unroll(disable)
      for (int row = 0; row < rows; ++row, from += stride) {
        for (int i = 0; i < 4; ++i) sums[i] = combine(sums[i], termAt(from + 4 * i));
      }
      for (int i = 0; i < 4; ++i) store4(totals + column + 4 * i, sums[i]);
    }
    for (; column < columns; column += 4) {
      const float* from = input + column;
      Float4 sum = rows % 2 == 1 ? termAt(from + (rows - 1) * stride) : identity();
#pragma clang loop unroll(disable)
      for (int row = 1; row < rows; row += 2, from += 2 * stride) {
        sum = combine(sum, combine(termAt(from), termAt(from + stride)));
      }
      store4(totals + column, sum);
    }
  }
};

struct Loops {
  void (*rows)(const float*, float*, int, int, float);
  void (*columns)(const float*, float*, int, int, int);
};

template <Reduction kReduction>
constexpr Loops kLoopsOf{Reducer<kReduction>::reduceRows, Reducer<kReduction>::reduceColumns};

int firstLargest(const float* row, int length, Float4 sign) {
  const Float4 lowest = hoisted(std::numeric_limits<float>::lowest());
  // A bound that is NaN is ignored.
  const auto termAt = [&](int offset) { return atLeast(lowest, wasm_v128_xor(load4(row + offset), sign)); };
  const Float4 largest = foldRow(length, lowest, termAt, atLeast);
  int offset = 0;
  uint32_t matches = 0;
  while ((matches = wasm_i32x4_bitmask(termAt(offset) == largest)) == 0) offset += 4;
  return offset + std::countr_zero(matches);
}

}  // namespace

void reduce(Reduction reduction, const float* input, float* output, const AxisSplit& split, float divisor) {
  static constexpr Loops kLoops[] = {kLoopsOf<Reduction::kSum>, kLoopsOf<Reduction::kSumOfSquares>,
                                     kLoopsOf<Reduction::kMax>, kLoopsOf<Reduction::kMin>};
  const Loops& loops = kLoops[static_cast<int>(reduction)];
  const int length = split.length;
  const int inner = split.inner;
  const int64_t cost = kElementCost * split.outer * length * inner;
  if (inner == 1) {
    return parallelFor(split.outer, cost, [&](int64_t begin, int64_t end, int /*lane*/) {
      loops.rows(input + begin * length, output + begin, static_cast<int>(end - begin), length, divisor);
    });
  }
  const int strips = (inner + kStripColumns - 1) / kStripColumns;
  parallelFor(int64_t{split.outer} * strips, cost, [&](int64_t begin, int64_t end, int /*lane*/) {
    for (int task = static_cast<int>(begin); task < end; ++task) {
      const int outer = task / strips;
      const int first = task % strips * kStripColumns;
      const int columns = std::min(kStripColumns, inner - first);
      float totals[kStripColumns];
      loops.columns(input + outer * length * inner + first, totals, length, columns, inner);
      mapFloats<1>(totals, output + outer * inner + first, columns, [&](Float4 total) { return total / divisor; });
    }
  });
}

void findExtremes(bool isMin, const float* input, int64_t* indices, int rows, int length) {
  const Float4 sign = splat(isMin ? -0.0F : 0.0F);
  parallelFor(rows, 2 * kElementCost * rows * length, [&](int64_t begin, int64_t end, int /*lane*/) {
    for (int row = static_cast<int>(begin); row < end; ++row) {
      indices[row] = firstLargest(input + row * length, length, sign);
    }
  });
}

}  // namespace sigrun::kernels
