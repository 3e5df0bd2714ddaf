// Winograd's F(4x4, 3x3): a tile of 4x4 outputs from 36 products in place of 144.
//
// The points are 0, ±a, ±b and infinity, with a = 1/√2 and b = √2, which round several times better than ±1 and ±2.
// The filter is transformed as it is used, not at load. That costs a few percent, keeps the weights at their own size
// rather than four times that, and spares the memory bus as much.
#include <algorithm>
#include <atomic>

#include "kernels/convolution.h"
#include "kernels/gemm.h"
#include "kernels/parallel.h"
#include "kernels/registers.h"
#include "kernels/scratch.h"

namespace sigrun::kernels {
namespace {

constexpr int kOutputs = 4;
constexpr int kPoints = 6;
constexpr int kPositions = kPoints * kPoints;

/// The transformed inputs of a block of tiles are read once per panel, so they should stay in the L2 cache.
constexpr int kBlockInputBytes = 640 << 10;
constexpr int kFewestBlockTiles = 18;
constexpr int kMostBlockTiles = 60;

/// Read through opaque(), since V8 builds a vector literal anew, in several instructions, wherever it is used.
struct Factors {
  static constexpr float kA = 0.70710678118654752F;
  static constexpr float kB = 1.41421356237309505F;

  float a = kA, minusA = -kA, aSquared = 0.5F;
  float b = kB, minusB = -kB, bSquared = 2;
  float minusASquared = -0.5F, minusBSquared = -2, minusSumOfSquares = -2.5F;
  /// The denominators of the interpolation at ±a and ±b, 2a²(a² - b²) and 2b²(b² - a²), inverted.
  float weightOfA = -1 / 1.5F, weightOfB = 1 / 6.0F;
};
constexpr Factors kFactors;

struct InputTransform {
  const Factors* factors = opaque(&kFactors);
  const Float4 a = loadSplat(&factors->a), b = loadSplat(&factors->b);
  const Float4 minusASquared = loadSplat(&factors->minusASquared), minusBSquared = loadSplat(&factors->minusBSquared);
  const Float4 minusSumOfSquares = loadSplat(&factors->minusSumOfSquares);

  template <typename Load, typename Store>
  [[gnu::always_inline]] void operator()(Load load, Store store) const {
    const Float4 d1 = load(1), d2 = load(2), d3 = load(3), d4 = load(4);
    store(0, multiplyAdd(d2, minusSumOfSquares, load(0) + d4));
    const Float4 evenA = multiplyAdd(d2, minusBSquared, d4), oddA = multiplyAdd(d1, minusBSquared, d3) * a;
    store(1, evenA + oddA);
    store(2, evenA - oddA);
    const Float4 evenB = multiplyAdd(d2, minusASquared, d4), oddB = multiplyAdd(d1, minusASquared, d3) * b;
    store(3, evenB + oddB);
    store(4, evenB - oddB);
    store(5, multiplyAdd(d3, minusSumOfSquares, load(5) + d1));
  }
};

struct OutputTransform {
  const Factors* factors = opaque(&kFactors);
  const Float4 weightOfA = loadSplat(&factors->weightOfA), weightOfB = loadSplat(&factors->weightOfB);
  const Float4 aSquared = loadSplat(&factors->aSquared), bSquared = loadSplat(&factors->bSquared);
  const Float4 aWeighted = weightOfA * loadSplat(&factors->a), bWeighted = weightOfB * loadSplat(&factors->b);

  template <typename Load, typename Store>
  [[gnu::always_inline]] void operator()(Load load, Store store) const {
    const Float4 m1 = load(1), m2 = load(2), m3 = load(3), m4 = load(4);
    const Float4 evenA = (m1 + m2) * weightOfA, oddA = (m1 - m2) * aWeighted;
    const Float4 evenB = (m3 + m4) * weightOfB, oddB = (m3 - m4) * bWeighted;
    store(0, load(0) + evenA + evenB);
    store(1, oddA + oddB);
    store(2, multiplyAdd(evenA, aSquared, evenB * bSquared));
    store(3, multiplyAdd(oddA, aSquared, multiplyAdd(oddB, bSquared, load(5))));
  }
};

/// Transforms one 6x6 tile, whose pixels are at `pixels`, to 36 rows that are `positionStride` floats apart.
[[gnu::noinline]] void transformInput(const float* const* pixels, int channels, float* transformed,
                                      int positionStride) {
  const InputTransform transform;
  Float4 storage[kPositions];
  for (int channel = 0; channel < channels; channel += 4) {
    SIGRUN_NO_UNROLL for (int x = 0; x < kPoints; ++x) {
      const float* const* column = opaque(pixels + x);
      Float4* half = opaque(storage + x);
      transform([&](int y) { return load4(column[y * kPoints] + channel); },
                [&](int y, Float4 value) { half[y * kPoints] = value; });
    }
    float* place = transformed + channel;
    SIGRUN_NO_UNROLL for (int y = 0; y < kPoints; ++y) {
      const Float4* half = opaque(storage + y * kPoints);
      transform([&](int x) { return half[x]; },
                [&](int, Float4 value) {
                  store4(place, value);
                  place = opaque(place + positionStride);
                });
    }
  }
}

/// Evaluates one panel of the filter, as a polynomial in y and x, at the y point `pointY` and at all six x points.
/// Gives six panels, `panelStride` floats apart.
[[gnu::noinline]] void transformFilter(const float* panel, int channels, int pointY, float* transformed,
                                       int panelStride) {
  const Factors* factors = opaque(&kFactors);
  const Float4 a = loadSplat(&factors->a), aSquared = loadSplat(&factors->aSquared);
  const Float4 b = loadSplat(&factors->b), bSquared = loadSplat(&factors->bSquared);
  const int tapSize = channels * kPanelWidth;
  const auto transformRows = [&](auto evaluateAt) {
    SIGRUN_NO_UNROLL for (int i = 0; i < tapSize; i += 4) {
      const Float4 g0 = evaluateAt(i), g1 = evaluateAt(i + tapSize), g2 = evaluateAt(i + 2 * tapSize);
      const Float4 evenA = multiplyAdd(g2, aSquared, g0), oddA = g1 * a;
      const Float4 evenB = multiplyAdd(g2, bSquared, g0), oddB = g1 * b;
      float* place = transformed + i;
      SIGRUN_UNROLL for (const Float4 value : {g0, evenA + oddA, evenA - oddA, evenB + oddB, evenB - oddB, g2}) {
        store4(place, value);
        place = opaque(place + panelStride);
      }
    }
  };
  const float* middle = panel + 3 * tapSize;
  const float* bottom = panel + 6 * tapSize;
  if (pointY == 0 || pointY == kPoints - 1) {
    const float* row = pointY == 0 ? panel : bottom;
    return transformRows([&](int i) { return load4(row + i); });
  }
  const float points[] = {factors->a, factors->minusA, factors->b, factors->minusB};
  const Float4 point = splat(points[pointY - 1]);
  transformRows([&](int i) {
    return multiplyAdd(multiplyAdd(load4(bottom + i), point, load4(middle + i)), point, load4(panel + i));
  });
}

/// Where the outputs of a tile go, for four channels.
struct TileOutput {
  float* first;
  int rows;
  int columns;
  int channels;
  int pixelStride;
  int rowStride;
  uintptr_t residualDistance;
  RegisterEpilogue epilogue;
};

/// `products` has a panel's width per position. Returns 0 in the lanes where all is finite, else NaN.
[[gnu::noinline]] Float4 transformOutput(const float* products, const TileOutput& output) {
  const OutputTransform transform;
  Float4 storage[kOutputs * kPoints + kOutputs * kOutputs];
  SIGRUN_NO_UNROLL for (int x = 0; x < kPoints; ++x) {
    const float* column = opaque(products + x * kPanelWidth);
    Float4* half = opaque(storage + x);
    transform([&](int y) { return load4(column + y * kPoints * kPanelWidth); },
              [&](int y, Float4 value) { half[y * kPoints] = value; });
  }
  Float4* const sums = storage + kOutputs * kPoints;
  Float4 total{};
  SIGRUN_NO_UNROLL for (int y = 0; y < kOutputs; ++y) {
    const Float4* half = opaque(storage + y * kPoints);
    Float4* row = opaque(sums + y * kOutputs);
    transform([&](int x) { return half[x]; },
              [&](int x, Float4 value) {
                row[x] = value;
                if (x == 0 || x == kOutputs - 1) total += value;  // These two depend on all six.
              });
  }

  const RegisterEpilogue& epilogue = output.epilogue;
  const Float4 scale = epilogue.scale != nullptr ? load4(epilogue.scale) : splat(1);
  const Float4 bias = epilogue.scale != nullptr ? load4(epilogue.bias) : splat(0);
  const Float4 min = loadSplat(&epilogue.min), max = loadSplat(&epilogue.max);
  const auto [first, rows, columns, channels, pixelStride, rowStride, residualDistance, unused] = output;
  const bool clamps = epilogue.clamps;
  for (int y = 0; y < rows; ++y) {
    float* place = first + y * rowStride;
    SIGRUN_NO_UNROLL for (int x = 0; x < columns; ++x, place += pixelStride) {
      Float4 value = multiplyAdd(sums[y * kOutputs + x], scale, bias);
      if (residualDistance != 0) value += load4(residualOf(place, residualDistance));
      storeFirst(place, clamps ? atMost(atLeast(value, min), max) : value, channels);
    }
  }
  return total - total;
}

/// An odd number of cache lines, so that rows this far apart fall in different sets of the cache.
int unaliasedStride(int floats) { return ((floats + 15) / 16 | 1) * 16; }

int tilesAlong(const WindowAxis& axis) { return (axis.output + kOutputs - 1) / kOutputs; }

class WinogradConvolution {
 public:
  WinogradConvolution(const Convolution& convolution, const float* input, const float* residual, float* output)
      : convolution_(convolution),
        input_(input),
        output_(output),
        residualDistance_(residualDistance(output, residual)),
        channels_(convolution.inputChannels),
        panels_(panelCount(convolution.outputChannels)),
        tiles_(convolution.batch * tilesAlong(convolution.y) * tilesAlong(convolution.x)) {
    const int mostTiles = std::clamp(kBlockInputBytes / kPositions / 4 / channels_, kFewestBlockTiles, kMostBlockTiles);
    blocks_ = (tiles_ + mostTiles - 1) / mostTiles;
    const int blockTiles = (tiles_ + blocks_ - 1) / blocks_;
    tileStride_ = channels_ % 64 == 0 ? channels_ + 16 : (channels_ + 3) / 4 * 4;
    positionStride_ = unaliasedStride(blockTiles * tileStride_);
    filterStride_ = unaliasedStride(channels_ * kPanelWidth);
    inputs_ = scratch_.reserve<float>(int64_t{kPositions} * positionStride_);
    filters_ = scratch_.reserve<float>(int64_t{kPoints} * filterStride_);
    products_ = scratch_.reserve<float>(blockTiles * kProductsPerTile);
    zeros_ = scratch_.reserve<float>(tileStride_);
  }

  bool run() {
    const int64_t cost = convolution_.multiplyAdds() / 3;
    const int lanes = laneCount(cost);
    scratch_.allocate(lanes);
    for (int lane = 0; lane < lanes; ++lane) std::fill_n(scratch_.at(zeros_, lane), tileStride_, 0.0F);

    if (blocks_ % lanes == 0 || blocks_ >= 4 * lanes) {
      parallelFor(blocks_, cost, [&](int64_t begin, int64_t end, int lane) {
        for (int64_t index = begin; index < end; ++index) {
          const Block block = blockAt(index, lane);
          transformInputs(block, 0, block.tiles);
          computePanels(block, 0, panels_, lane);
        }
      });
      return isFinite_;
    }
    for (int index = 0; index < blocks_; ++index) {
      const Block block = blockAt(index, 0);
      parallelFor(block.tiles, cost, [&](int64_t begin, int64_t end, int) { transformInputs(block, begin, end); });
      parallelFor(panels_, cost, [&](int64_t begin, int64_t end, int lane) { computePanels(block, begin, end, lane); });
    }
    return isFinite_;
  }

 private:
  static constexpr int kProductsPerTile = kPositions * kPanelWidth;

  struct Block {
    int firstTile;
    int tiles;
    float* inputs;
  };

  struct Corner {
    int image;
    int y;
    int x;
  };

  Block blockAt(int64_t index, int lane) const {
    const int first = tiles_ * index / blocks_;
    return {first, static_cast<int>(tiles_ * (index + 1) / blocks_) - first, scratch_.at(inputs_, lane)};
  }

  Corner cornerOf(int tile) const {
    const int across = tilesAlong(convolution_.x);
    const int down = tilesAlong(convolution_.y);
    return {tile / across / down, tile / across % down * kOutputs, tile % across * kOutputs};
  }

  void transformInputs(const Block& block, int firstTile, int endTile) const {
    const WindowAxis& y = convolution_.y;
    const WindowAxis& x = convolution_.x;
    const float* zeros = scratch_.at(zeros_, 0);
    for (int tile = firstTile; tile < endTile; ++tile) {
      const Corner corner = cornerOf(block.firstTile + tile);
      const float* pixels[kPositions];
      for (int row = 0; row < kPoints; ++row) {
        const int inputY = corner.y + row - y.padBefore;
        for (int column = 0; column < kPoints; ++column) {
          const int inputX = corner.x + column - x.padBefore;
          pixels[row * kPoints + column] =
              y.isInside(inputY) && x.isInside(inputX)
                  ? input_ + ((corner.image * y.input + inputY) * x.input + inputX) * channels_
                  : zeros;
        }
      }
      transformInput(pixels, channels_, block.inputs + tile * tileStride_, positionStride_);
    }
  }

  void computePanels(const Block& block, int firstPanel, int endPanel, int lane) {
    float* filters = scratch_.at(filters_, lane);
    const float* inputs[kMostBlockTiles];
    float* products[kMostBlockTiles];
    TileOutput outputs[kMostBlockTiles];
    for (int tile = 0; tile < block.tiles; ++tile) {
      inputs[tile] = block.inputs + tile * tileStride_;
      products[tile] = scratch_.at(products_, lane) + tile * kProductsPerTile;
      outputs[tile] = outputOf(cornerOf(block.firstTile + tile));
    }
    Gemm gemm{.rows = block.tiles, .segmentLength = channels_, .inputs = inputs, .outputs = products};
    for (int panel = firstPanel; panel < endPanel; ++panel) {
      const int firstChannel = panel * kPanelWidth;
      const int channels = std::min(kPanelWidth, convolution_.outputChannels - firstChannel);
      if (block.firstTile == 0) convolution_.weights->prefetch(panel, 1);
      gemm.columns = channels > 4 ? kPanelWidth : 4;
      for (int position = 0; position < kPositions; ++position) {
        if (position % kPoints == 0)
          transformFilter(convolution_.weights->panel(panel), channels_, position / kPoints, filters, filterStride_);
        gemm.inputOffset = position * positionStride_;
        gemm.weights = filters + position % kPoints * filterStride_;
        gemm.outputOffset = position * kPanelWidth;
        multiply(gemm);
      }
      storePanel(products, outputs, block.tiles, firstChannel, channels);
    }
    if (convolution_.epilogue.needsFinishing()) finish(outputs, block.tiles, firstPanel, endPanel);
  }

  TileOutput outputOf(const Corner& corner) const {
    const int height = convolution_.y.output;
    const int width = convolution_.x.output;
    const int channels = convolution_.outputChannels;
    return {.first = output_ + ((corner.image * height + corner.y) * width + corner.x) * channels,
            .rows = std::min(kOutputs, height - corner.y),
            .columns = std::min(kOutputs, width - corner.x),
            .pixelStride = channels,
            .rowStride = width * channels,
            .residualDistance = residualDistance_};
  }

  void storePanel(float* const* products, const TileOutput* outputs, int tiles, int firstChannel, int channels) {
    const RegisterEpilogue epilogues[] = {convolution_.epilogue.inRegisters(firstChannel),
                                          convolution_.epilogue.inRegisters(firstChannel + 4)};
    Float4 check{};
    for (int tile = 0; tile < tiles; ++tile) {
      for (int half = 0; half < channels; half += 4) {
        TileOutput output = outputs[tile];
        output.first += firstChannel + half;
        output.channels = channels - half;
        output.epilogue = epilogues[half / 4];
        check += transformOutput(products[tile] + half, output);
      }
    }
    if (sumOfLanes(check) != 0) isFinite_ = false;
  }

  void finish(const TileOutput* outputs, int tiles, int firstPanel, int endPanel) const {
    const int firstChannel = firstPanel * kPanelWidth;
    const int channels = std::min(endPanel * kPanelWidth, convolution_.outputChannels) - firstChannel;
    for (const TileOutput* tile = outputs; tile < outputs + tiles; ++tile) {
      for (int row = 0; row < tile->rows; ++row) {
        convolution_.epilogue.finish(tile->first + row * tile->rowStride + firstChannel, tile->columns,
                                     tile->pixelStride, firstChannel, channels);
      }
    }
  }

  const Convolution& convolution_;
  const float* input_;
  float* output_;
  uintptr_t residualDistance_;
  int channels_;
  int panels_;
  int tiles_;
  int blocks_;
  int tileStride_;
  int positionStride_;
  int filterStride_;
  Scratch scratch_;
  Scratch::Array<float> inputs_;
  Scratch::Array<float> filters_;
  Scratch::Array<float> products_;
  Scratch::Array<float> zeros_;
  std::atomic<bool> isFinite_ = true;
};

}  // namespace

bool isWinogradFaster(const Convolution& convolution) {
  const auto suits = [](const WindowAxis& axis) { return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1; };
  constexpr int kMostChannels = 1 << 16;
  if (!suits(convolution.y) || !suits(convolution.x) || convolution.groups != 1 ||
      convolution.inputChannels > kMostChannels)
    return false;
  // Each cost is in multiply-adds, or in what takes as long.
  const double inputs = convolution.inputChannels;
  const double outputs = std::max(convolution.outputChannels, 4);
  const double tiles = double{1} * convolution.batch * tilesAlong(convolution.y) * tilesAlong(convolution.x);
  const double products = kPositions * std::max(tiles, 4.0) * inputs * outputs;
  const double transforms =
      250 * tiles * (inputs + outputs) + 100 * std::max(1.0, tiles / kMostBlockTiles) * inputs * outputs;
  const double direct = 9.0 * convolution.batch * convolution.outputPixels() * inputs * outputs;
  return 1.25 * (products + transforms) < direct;
}

bool convolveByWinograd(const Convolution& convolution, const float* input, const float* residual, float* output) {
  return WinogradConvolution(convolution, input, residual, output).run();
}

}  // namespace sigrun::kernels
