#include "kernels/tile_width.h"

#include <algorithm>

#include "core/clock.h"
#include "kernels/gemm.h"

namespace sigrun::kernels {
namespace {

bool isWideFaster = false;

/// The first probe comes well after most models' first result. It only gets the engine to optimise the wide tile.
int64_t nextProbeAt = 5'000'000'000;
int64_t multiplyAddsSoFar = 0;

/// Takes some tenths of a millisecond, which a browser's coarse clock can still tell.
double timeTiles(bool isWide) {
  constexpr int kRows = 12;
  constexpr int kDepth = 128;
  constexpr int kColumns = 2 * kPanelWidth;
  constexpr int kRepeats = 800;
  const float zeros[kDepth * kColumns] = {};
  float sums[kColumns];
  const float* inputs[kRows];
  float* outputs[kRows];
  std::ranges::fill(inputs, &zeros[0]);
  std::ranges::fill(outputs, &sums[0]);
  const Gemm gemm{.rows = kRows,
                  .segmentLength = kDepth,
                  .inputs = inputs,
                  .weights = zeros,
                  .panelSize = kDepth * kPanelWidth,
                  .columns = kColumns,
                  .outputs = outputs};
  setWideTiles(isWide);
  const double startMs = nowMs();
  for (int repeat = 0; repeat < kRepeats; ++repeat) multiply(gemm);
  return nowMs() - startMs;
}

/// One round can be won by an interruption, or by a tick of the clock.
bool winsEveryRound() {
  for (int round = 0; round < 3; ++round) {
    const double wideMs = timeTiles(true);
    if (wideMs == 0 || wideMs > 0.92 * timeTiles(false)) return false;
  }
  return true;
}

}  // namespace

bool usesWideTiles() { return isWideFaster; }

void setWideTiles(bool isWide) { isWideFaster = isWide; }

void probeTileWidthIfDue(int64_t multiplyAdds) {
  if (multiplyAddsSoFar >= nextProbeAt) {
    nextProbeAt = 2 * multiplyAddsSoFar;
    // A win is not taken back, since an interruption makes a loss far more likely than three wins.
    if (!isWideFaster) setWideTiles(winsEveryRound());
  }
  multiplyAddsSoFar += multiplyAdds;
}

}  // namespace sigrun::kernels
