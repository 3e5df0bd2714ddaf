// A tile of columns would be mostly empty for the one or two channels of a mask. So this sums along the rows instead.
#include <algorithm>

#include "kernels/gemm.h"
#include "kernels/registers.h"

namespace sigrun::kernels {
namespace {

constexpr int kMostColumns = 2;
constexpr int kMostDepth = 2048;

/// The products of rows [firstRow, firstRow + 4) with one column. Past the last row it repeats that one.
Float4 dotProducts(const Gemm& gemm, int firstRow, const float* column) {
  Float4 sums[4] = {};
  SIGRUN_NO_UNROLL for (int segment = 0; segment < gemm.segments; ++segment) {
    const float* const* table = gemm.inputs + segment * gemm.rows;
    const float* rows[4];
    SIGRUN_UNROLL for (int i = 0; i < 4; ++i) rows[i] = table[std::min(firstRow + i, gemm.rows - 1)] + gemm.inputOffset;
    SIGRUN_NO_UNROLL for (int k = 0; k < gemm.segmentLength; k += 4, column += 4) {
      const Float4 weights = load4(column);
      SIGRUN_UNROLL for (int i = 0; i < 4; ++i) sums[i] = multiplyAdd(load4(rows[i] + k), weights, sums[i]);
    }
  }
  transpose4x4(sums);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

}  // namespace

bool isNarrow(int segments, int segmentLength, int columns) {
  return columns <= kMostColumns && segmentLength % 4 == 0 && segmentLength <= kMostDepth / segments;
}

void multiplyNarrow(const Gemm& gemm) {
  const RegisterEpilogue& epilogue = gemm.epilogue;
  for (int column = 0; column < gemm.columns; ++column) {
    float weights[kMostDepth];
    for (int segment = 0; segment < gemm.segments; ++segment) {
      const float* from = gemm.weights + gemm.segmentStart(segment) * kPanelWidth + column;
      for (int k = 0; k < gemm.segmentLength; ++k) weights[segment * gemm.segmentLength + k] = from[k * kPanelWidth];
    }
    const Float4 scale = splat(epilogue.scale != nullptr ? epilogue.scale[column] : 1);
    const Float4 bias = splat(epilogue.scale != nullptr ? epilogue.bias[column] : 0);
    for (int row = 0; row < gemm.rows; row += 4) {
      float* outputs[4];
      SIGRUN_UNROLL for (int i = 0; i < 4; ++i) outputs[i] =
          gemm.outputs[std::min(row + i, gemm.rows - 1)] + gemm.outputOffset + column;
      Float4 values = multiplyAdd(dotProducts(gemm, row, weights), scale, bias);
      if (gemm.residualDistance != 0) {
        SIGRUN_UNROLL for (int i = 0; i < 4; ++i) values[i] += *residualOf(outputs[i], gemm.residualDistance);
      }
      if (epilogue.clamps) values = atMost(atLeast(values, loadSplat(&epilogue.min)), loadSplat(&epilogue.max));
      SIGRUN_UNROLL for (int i = 0; i < 4; ++i) * outputs[i] = values[i];
    }
  }
}

}  // namespace sigrun::kernels
