#include "kernels/zero_skipper.h"

#include <algorithm>
#include <array>
#include <bit>

#include "kernels/gemm_tile.h"

namespace sigrun::kernels {
namespace {

/// A block of weights is this many panels wide and this many rows deep: 24 KB. Engines that lack relaxed SIMD hold all
/// of a row's weights in registers beside its sums, and spill with more than 6 of each.
constexpr int kMostPanels = kHasFusedMultiplyAdd ? 6 : 3;
constexpr int kBlockWidth = kMostPanels * kPanelWidth;
constexpr int kBlockDepth = 6144 / kBlockWidth;
constexpr int kFewestPanels = kHasFusedMultiplyAdd ? 3 : 2;

/// The share of the input that is not zero, from short runs all over it.
float sampledDensity(std::span<const float> input) {
  constexpr size_t kRuns = 61;
  int nonZeros = 0;
  for (size_t run = 0; run < kRuns; ++run) {
    const float* first = input.data() + (input.size() - 8) / kRuns * run;
    for (int i = 0; i < 8; i += 4) nonZeros += std::popcount(wasm_i32x4_bitmask(load4(first + i) != splat(0)));
  }
  return static_cast<float>(nonZeros) / (kRuns * 8);
}

/// For each set of lanes, the bytes that bring those lanes to the front.
constexpr auto kGatherLanes = [] {
  std::array<std::array<uint8_t, 16>, 16> table{};
  for (int lanes = 0; lanes < 16; ++lanes) {
    for (int byte = 0, kept = 0; byte < 16; ++byte) {
      if ((lanes >> byte / 4 & 1) != 0) table[lanes][kept++] = byte;
    }
  }
  return table;
}();

v128_t gatherLanes(v128_t vector, v128_t bytes) {
#ifdef __wasm_relaxed_simd__
  return wasm_i8x16_relaxed_swizzle(vector, bytes);
#else
  return wasm_i8x16_swizzle(vector, bytes);
#endif
}

/// The inputs of a block's rows that are not zero, each with its row of the block of weights.
struct NonZeros {
  float* values;
  const float** weightRows;
  /// Row `r` has those from ends[r - 1] to ends[r].
  int ends[kMostBlockRows];

  [[gnu::noinline]] void collect(const Gemm& gemm, int segment, int first, int depth, const float* weights) {
    const Int4 firstRows = Int4{0, 1, 2, 3} * static_cast<int>(kBlockWidth * sizeof(float)) +
                           static_cast<int>(reinterpret_cast<intptr_t>(weights));
    Int4 step = wasm_i32x4_splat(4 * kBlockWidth * sizeof(float));
    asm("" : "+r"(step));  // Else V8 builds it anew on each pass.
    float* const allValues = values;
    const float** const allRows = weightRows;
    int count = 0;
    for (int row = 0; row < gemm.rows; ++row) {
      const float* input = gemm.inputs[segment * gemm.rows + row] + gemm.inputOffset + first;
      Int4 rows = firstRows;
      const auto add = [&](int k, unsigned validLanes) {
        const Float4 four = load4(input + k);
        const unsigned lanes = wasm_i32x4_bitmask(four != Float4{}) & validLanes;
        const v128_t bytes = wasm_v128_load(kGatherLanes[lanes].data());
        store4(allValues + count, gatherLanes(four, bytes));
        wasm_v128_store(static_cast<void*>(allRows + count), gatherLanes(rows, bytes));
        count += std::popcount(lanes);
        rows += step;
      };
      int k = 0;
      SIGRUN_NO_UNROLL for (; k + 4 <= depth; k += 4) add(k, 15);
      if (k < depth) add(k, (1U << (depth - k)) - 1);
      ends[row] = count;
    }
  }
};

/// Lays `depth` rows of some panels side by side. Returns whether all are finite: else a zero matters.
[[gnu::noinline]] bool copyWeights(const float* from, int panelSize, int panels, int depth, float* block) {
  Float4 low{};
  Float4 high{};
  for (int panel = 0; panel < panels; ++panel) {
    const float* row = from + panel * panelSize;
    float* to = block + panel * kPanelWidth;
    SIGRUN_NO_UNROLL for (int k = 0; k < depth; ++k, row = opaque(row + kPanelWidth), to = opaque(to + kBlockWidth)) {
      const Float4 first = load4(row);
      const Float4 second = load4(row + 4);
      store4(to, first);
      store4(to + 4, second);
      low = wasm_v128_or(low, first - first);
      high = wasm_v128_or(high, second - second);
    }
  }
  return !wasm_v128_any_true(wasm_v128_or(low, high));
}

/// Adds one block's products to the sums, which wait in the output from one block to the next.
template <int kPanels>
[[gnu::noinline]] void addBlock(const Gemm& gemm, const NonZeros& nonZeros, int column, bool isFirst) {
  const float* value = nonZeros.values;
  const float* const* weightRow = nonZeros.weightRows;
  SIGRUN_NO_UNROLL for (int row = 0; row < gemm.rows; ++row) {
    Tile<1, 2 * kPanels> tile{};
    if (!isFirst) {
      const float* sums = opaque(gemm.outputs[row] + gemm.outputOffset + column);
      tile.updateEach([&](Float4, int, int v) { return load4(sums + 4 * v); });
    }
    const float* const end = nonZeros.values + nonZeros.ends[row];
    SIGRUN_NO_UNROLL for (; value != end; value = opaque(value + 1), weightRow = opaque(weightRow + 1)) {
      const float* weights = *weightRow;
      const Float4 input = loadSplat(value);
      tile.updateEach([&](Float4 sum, int, int v) { return multiplyAdd(input, load4(weights + 4 * v), sum); });
    }
    tile.store(gemm, gemm.outputs + row, column);
  }
}

template <int kPanels = kMostPanels>
void addBlockOf(int panels, const Gemm& gemm, const NonZeros& nonZeros, int column, bool isFirst) {
  if (panels == kPanels) return addBlock<kPanels>(gemm, nonZeros, column, isFirst);
  if constexpr (kPanels > kFewestPanels) addBlockOf<kPanels - 1>(panels, gemm, nonZeros, column, isFirst);
}

}  // namespace

ZeroSkipper::ZeroSkipper(int rows, int segmentLength, int columns, std::span<const float> input, Scratch& scratch)
    : scratch_(scratch) {
  // Relative to the dense kernel: a product costs a little more, and there are rows to scan and weights to copy.
  const auto cost = [&] {
    return 1.2F * sampledDensity(input) + 6.0F / static_cast<float>(columns) +
           3.0F / static_cast<float>(std::min(rows, kMostBlockRows)) +
           4.0F / static_cast<float>(std::min(segmentLength, kBlockDepth));
  };
  isFaster_ = rows >= 8 && segmentLength >= 16 && columns >= 32 && input.size() >= 8 && cost() < 0.95F;
  if (!isFaster_) return;
  weights_ = scratch.reserve<float>(kBlockDepth * kBlockWidth);
  values_ = scratch.reserve<float>(kMostBlockRows * kBlockDepth + 4);
  weightRows_ = scratch.reserve<const float*>(kMostBlockRows * kBlockDepth + 4);
}

void ZeroSkipper::multiply(const Gemm& gemm, int lane) const {
  int panels = isFaster_ ? gemm.columns / kPanelWidth : 0;
  // They must split into blocks of kFewestPanels to kMostPanels.
  if (panels > kMostPanels && panels < 2 * kFewestPanels) panels = kMostPanels;
  if (panels < kFewestPanels || !multiplyNonZeros(gemm, panels, lane)) return kernels::multiply(gemm);

  const int done = panels * kPanelWidth;
  if (done == gemm.columns) return;
  Gemm rest = gemm;
  rest.weights += panels * gemm.panelSize;
  rest.columns -= done;
  rest.outputOffset += done;
  if (gemm.epilogue.scale != nullptr) {
    rest.epilogue.scale += done;
    rest.epilogue.bias += done;
  }
  kernels::multiply(rest);
}

bool ZeroSkipper::multiplyNonZeros(const Gemm& gemm, int panels, int lane) const {
  float* weights = scratch_.at(weights_, lane);
  NonZeros nonZeros{scratch_.at(values_, lane), scratch_.at(weightRows_, lane)};
  Gemm unfinished = gemm;
  unfinished.epilogue = {};
  unfinished.residualDistance = 0;
  const int blocksAcross = (panels + kMostPanels - 1) / kMostPanels;
  const int blocksDown = (gemm.segmentLength + kBlockDepth - 1) / kBlockDepth;
  const int mostDepth = ((gemm.segmentLength + blocksDown - 1) / blocksDown + 3) / 4 * 4;

  for (int segment = 0; segment < gemm.segments; ++segment) {
    for (int first = 0; first < gemm.segmentLength; first += mostDepth) {
      const int depth = std::min(mostDepth, gemm.segmentLength - first);
      const bool isLast = segment + 1 == gemm.segments && first + depth == gemm.segmentLength;
      nonZeros.collect(gemm, segment, first, depth, weights);
      for (int block = 0; block < blocksAcross; ++block) {
        const int firstPanel = panels * block / blocksAcross;
        const int width = panels * (block + 1) / blocksAcross - firstPanel;
        const float* from =
            gemm.weights + firstPanel * gemm.panelSize + (gemm.segmentStart(segment) + first) * kPanelWidth;
        if (!copyWeights(from, gemm.panelSize, width, depth, weights)) return false;
        addBlockOf(width, isLast ? gemm : unfinished, nonZeros, firstPanel * kPanelWidth, segment == 0 && first == 0);
      }
    }
  }
  return true;
}

}  // namespace sigrun::kernels
