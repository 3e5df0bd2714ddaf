#pragma once

#include "kernels/gemm.h"
#include "kernels/registers.h"

namespace sigrun::kernels {

/// The sums of kRows rows and 4 * kVectors columns of a Gemm, in registers.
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

}  // namespace sigrun::kernels
