#include "kernels/peak.h"

#include <algorithm>

#include "core/clock.h"
#include "kernels/simd.h"

namespace sigrun::kernels {
namespace {

/// Enough independent sums to fill two pipelines.
constexpr int kSums = 12;
constexpr int kRounds = 2000;

/// Volatile, so that the compiler can neither work the sums out nor drop them.
volatile float seed = 0.5F;

[[gnu::noinline]] void multiplyAndAdd() {
  const Float4 factor = splat(seed);
  Float4 sums[kSums];
  for (Float4& sum : sums) sum = splat(seed);
  for (int round = 0; round < kRounds; ++round) {
    for (Float4& sum : sums) sum = multiplyAdd(sum, factor, factor);
  }
  for (const Float4 sum : sums) seed = sumOfLanes(sum) / 8;
}

double measure() {
  // The best of many short trials leaves out the engine's warm-up and other programs.
  double best = 0;
  for (int trial = 0; trial < 20; ++trial) {
    const double startMs = nowMs();
    double calls = 0;
    double elapsedMs = 0;
    while (elapsedMs < 1) {
      constexpr int kCallsPerReading = 10;
      for (int repeat = 0; repeat < kCallsPerReading; ++repeat) multiplyAndAdd();
      calls += kCallsPerReading;
      elapsedMs = nowMs() - startMs;
    }
    best = std::max(best, calls * kRounds * kSums * 4 / elapsedMs * 1000);
  }
  return best;
}

}  // namespace

double peakMultiplyAddsPerSecond() {
  static const double kPeak = measure();
  return kPeak;
}

}  // namespace sigrun::kernels
