// Ops on the patches under a sliding window: extracting them, grey-scale dilation, and three-dimensional convolutions,
// which multiply blocks of patches with the filter.
#include <algorithm>
#include <cstring>
#include <limits>

#include "kernels/parallel.h"
#include "kernels/pooling.h"
#include "ops/evaluate.h"
#include "ops/nn/layer_weights.h"
#include "ops/nn/tables.h"
#include "ops/nn/window.h"

namespace sigrun::ops {
namespace {

using kernels::VolumeWindow;

/// A window and what follows from it. All shapes are channels-last.
struct Patches {
  VolumeWindow window;
  /// The output's shape without its channels.
  Shape grid;
  /// The window's shape, and the input's channels.
  Shape patch;

  Shape gridWith(int64_t channels) const { return Shape(grid).append(channels); }
};

/// An attribute with one entry per axis of the image, as those of the spatial axes. All 1 if it is missing.
std::vector<int64_t> spatialEntries(const Attributes& attrs, std::string_view name, const ImageLayout& layout) {
  std::vector<int64_t> entries = attrs.has(name) ? attrs.integers(name) : std::vector<int64_t>(layout.rank(), 1);
  require(entries.size() == layout.rank() && entries[0] == 1 && entries[layout.channelAxis()] == 1, name, " must have ",
          layout.rank(), " entries, with 1 for the batch and the channels, got ", entries);
  entries.erase(entries.begin() + layout.channelAxis());
  entries.erase(entries.begin());
  return entries;
}

Patches patchesOf(const Attributes& attrs, const Shape& image, const Shape& kernel, std::string_view dilationsName) {
  const ImageLayout layout(attrs, kernel.rank());
  require(image.rank() == layout.rank(), "the input must have rank ", layout.rank(), ", got shape ", image);
  const std::vector<int64_t> strides = spatialEntries(attrs, "strides", layout);
  const std::vector<int64_t> dilations = spatialEntries(attrs, dilationsName, layout);
  const int64_t channels = image[layout.channelAxis()];
  Patches patches{{.batch = static_cast<int>(image[0]), .channels = static_cast<int>(channels)},
                  {image[0]},
                  Shape(kernel).append(channels)};
  for (int index = 0; index < kernel.rank(); ++index) {
    const int axis = layout.spatialAxis(index);
    const WindowAxis slide = slideWindow(attrs, axis, image[axis], kernel[index], strides[index], dilations[index]);
    patches.window.axisFromLast(kernel.rank() - 1 - index) = slide;
    patches.grid.append(slide.output);
  }
  return patches;
}

/// Writes the patches of `count` output pixels, with zeros for padding. Each is laid out as [group, tap, channel].
void gatherPatches(const Patches& patches, int groups, const Tensor& image, int firstPixel, int count, Tensor& output) {
  const size_t pixelBytes = patches.window.channels * elementSize(image.dtype());
  const size_t patchBytes = patches.patch.elementCount() * elementSize(image.dtype());
  const size_t partBytes = pixelBytes / groups;
  kernels::parallelFor(count, int64_t{count} * patchBytes, [&](int64_t begin, int64_t end, int /*lane*/) {
    for (int index = static_cast<int>(begin); index < end; ++index) {
      std::byte* patch = output.mutableBytes() + index * patchBytes;
      std::memset(patch, 0, patchBytes);
      patches.window.forEachRun(firstPixel + index, [&](int source, size_t tap, int taps) {
        const std::byte* from = image.bytes() + source * pixelBytes;
        if (groups == 1) {
          std::memcpy(patch + tap * pixelBytes, from, taps * pixelBytes);
          return;
        }
        for (const size_t last = tap + taps; tap < last; ++tap) {
          for (int group = 0; group < groups; ++group, from += partBytes) {
            std::memcpy(patch + group * (patchBytes / groups) + tap * partBytes, from, partBytes);
          }
        }
      });
    }
  });
}

template <int kSpatialRank>
Computation extractPatches(PrepareContext& op) {
  const TensorType& image = op.input(0);
  if (!isPlainData(image.dtype())) failUnsupportedType(image.dtype());
  const Shape kernel(spatialEntries(op.attrs(), "ksizes", ImageLayout(op.attrs(), kSpatialRank)));
  const Patches patches = patchesOf(op.attrs(), image.shape(), kernel, "rates");
  op.declareOutput(0, image.dtype(), patches.gridWith(patches.patch.elementCount()));
  return [patches](RunContext& run) {
    gatherPatches(patches, 1, run.input(0), 0, static_cast<int>(patches.grid.elementCount()), run.output(0));
  };
}

template <typename T>
T wrappingSum(T a, T b) {
  if constexpr (std::is_integral_v<T>) return static_cast<T>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
  return a + b;
}

/// Calls `visit` with each pair of elements, of the image and of the filter, that one element of a dilation depends on.
void forEachTerm(const VolumeWindow& window, int outputIndex, FunctionRef<void(size_t, size_t)> visit) {
  const int channel = outputIndex % window.channels;
  window.forEachTap(outputIndex / window.channels, [&](int source, size_t tap) {
    visit(source * window.channels + channel, tap * window.channels + channel);
  });
}

Computation dilation(PrepareContext& op) {
  const Shape& filter = op.input(1).shape();
  require(filter.rank() == 3, "the filter must have rank 3, got shape ", filter);
  const Patches patches = patchesOf(op.attrs(), op.input(0).shape(), filter.slice(0, 2), "rates");
  require(filter == patches.patch, "a filter of shape ", filter, " does not fit an input of shape ",
          op.input(0).shape());
  op.declareOutput(0, op.input(0).dtype(), patches.gridWith(filter[2]));
  return [window = patches.window](RunContext& run) {
    const Tensor &image = run.input(0), &heights = run.input(1);
    Tensor& output = run.output(0);
    if (image.dtype() == DataType::kFloat) {
      return kernels::dilate(window, image.data<float>(), heights.data<float>(), output.mutableData<float>());
    }
    dispatch(Types<double>() + kIntegerTypes, image.dtype(), [&]<typename T>() {
      const T *pixels = image.data<T>(), *taps = heights.data<T>();
      for (int index = 0; T& best : output.mutableValues<T>()) {
        best = std::numeric_limits<T>::lowest();
        forEachTerm(window, index++,
                    [&](size_t pixel, size_t tap) { best = std::max(best, wrappingSum(pixels[pixel], taps[tap])); });
      }
    });
  };
}

/// Checks the filter, which is input 1, against `image` and the dtype of `data`.
Patches convolutionPatches(const PrepareContext& op, const Shape& image, const TensorType& data) {
  if (!isFloating(data.dtype())) failUnsupportedType(data.dtype());
  const TensorType& filter = op.input(1);
  require(filter.rank() == 5 && filter.size() != 0 && filter.dtype() == data.dtype(), "expected a ", data.dtype(),
          " filter of rank 5 that is not empty, got ", filter);
  return patchesOf(op.attrs(), image, filter.shape().slice(0, 3), "dilations");
}

Shape inDataFormat(Shape channelsLast, bool isChannelsFirst) {
  return isChannelsFirst ? Shape(channelsLast).erase(4).insert(1, channelsLast[4]) : channelsLast;
}

/// Runs a computation that is written for channels-last volumes on input `index`.
template <typename Compute>
Computation inEitherFormat(PrepareContext& op, int index, const Shape& outputShape, const Compute& compute) {
  const bool isChannelsFirst = ImageLayout(op.attrs(), 3).isChannelsFirst();
  op.declareOutput(0, op.input(index).dtype(), inDataFormat(outputShape, isChannelsFirst));
  return [=](RunContext& run) {
    Tensor& output = run.output(0);
    if (!isChannelsFirst) return compute(run, run.input(index), output);
    const auto transposed = [&](const Tensor& volumes, std::vector<int32_t> order) {
      return evaluate("Transpose", {volumes, Tensor::vector(std::move(order))}, {}, run.state());
    };
    Tensor result(output.dtype(), outputShape);
    compute(run, transposed(run.input(index), {0, 2, 3, 4, 1}), result);
    copyElements(transposed(result, {0, 4, 1, 2, 3}), 0, output, 0, output.size());
  };
}

/// Calls `work(product, firstPixel, block)` for blocks of patches that fit in the cache. A block has a row per pixel.
void forEachBlock(const RunContext& run, const Patches& patches, const LayerWeights& weights,
                  FunctionRef<void(const kernels::MatrixProduct&, int, Tensor&)> work) {
  constexpr int64_t kBlockElements = 1 << 17;
  constexpr int64_t kLeastRows = 32;
  const int64_t pixels = patches.grid.elementCount();
  const int64_t patchSize = patches.patch.elementCount();
  const int64_t rows = std::min(pixels, std::max(kBlockElements / patchSize, kLeastRows));
  const Tensor storage(run.output(0).dtype(), {rows, patchSize});
  kernels::MatrixProduct product = weights.productFor(run, static_cast<int>(rows));
  for (int64_t first = 0; first < pixels; first += rows) {
    checkTimeout();
    Tensor block = storage.view(0, {std::min(rows, pixels - first), patchSize});
    product.rowAxes[0].size = static_cast<int>(block.dim(0));
    work(product, static_cast<int>(first), block);
  }
}

Computation convolution3d(PrepareContext& op) {
  const Patches patches = convolutionPatches(op, op.input(0).shape(), op.input(0));
  const Shape& filter = op.input(1).shape();
  const int groups = patches.window.channels / static_cast<int>(filter[3]);
  require(groups != 0 && groups * filter[3] == patches.window.channels && filter[4] % groups == 0, "a filter of shape ",
          filter, " does not fit an input of shape ", op.input(0).shape());
  const int depth = static_cast<int>(filter.product(0, 4)), channels = static_cast<int>(filter[4]);
  const LayerWeights weights(op, 1,
                             {.matrices = groups,
                              .matrixStride = channels / groups,
                              .segmentLength = depth,
                              .rowStride = channels,
                              .columns = channels / groups});
  op.declareMultiplyAdds(patches.gridWith(channels).elementCount() * depth);
  return inEitherFormat(op, 0, patches.gridWith(channels), [=](RunContext& run, const Tensor& input, Tensor& output) {
    forEachBlock(run, patches, weights, [&](const kernels::MatrixProduct& product, int firstPixel, Tensor& block) {
      gatherPatches(patches, groups, input, firstPixel, static_cast<int>(block.dim(0)), block);
      Tensor results = output.view(int64_t{firstPixel} * channels, {block.dim(0), channels});
      weights.multiply(run, product, block, results);
    });
  });
}

template <typename T>
void addTo(T* sums, const T* terms, int count) {
  using Vector [[gnu::vector_size(16), gnu::aligned(4)]] = T;
  constexpr int kLanes = sizeof(Vector) / sizeof(T);
  for (; count >= kLanes; count -= kLanes, sums += kLanes, terms += kLanes) {
    *reinterpret_cast<Vector*>(sums) += *reinterpret_cast<const Vector*>(terms);
  }
  for (int i = 0; i < count; ++i) sums[i] += terms[i];
}

/// Adds each patch to the pixels under its window.
template <typename T>
void scatterPatches(const VolumeWindow& window, int firstPixel, const Tensor& block, Tensor& image) {
  for (int row = 0; row < block.dim(0); ++row) {
    const T* patch = block.data<T>() + row * block.dim(1);
    window.forEachRun(firstPixel + row, [&](int target, size_t tap, int taps) {
      addTo(image.mutableData<T>() + target * window.channels, patch + tap * window.channels, taps * window.channels);
    });
  }
}

/// The transposed convolution. Its inputs are the shape of the result, the filter and the volumes.
Computation convolution3dBackpropInput(PrepareContext& op) {
  const Shape image(op.value(0).toIntegers());
  const Patches patches = convolutionPatches(op, image, op.input(2));
  const Shape& filter = op.input(1).shape();
  const ImageLayout layout(op.attrs(), 3);
  require(filter[3] == patches.window.channels &&
              op.input(2).shape() == inDataFormat(patches.gridWith(filter[4]), layout.isChannelsFirst()),
          "convolving shape ", image, " with a filter of shape ", filter, " does not give shape ", op.input(2).shape());
  const int columns = static_cast<int>(filter.product(0, 4)), depth = static_cast<int>(filter[4]);
  const LayerWeights weights(op, 1,
                             {.segmentLength = depth, .rowStride = 1, .columns = columns, .columnStride = depth});
  op.declareMultiplyAdds(op.input(2).size() * columns);
  const Shape outputShape = Shape(image).erase(layout.channelAxis()).append(filter[3]);
  return inEitherFormat(op, 2, outputShape, [=](RunContext& run, const Tensor& input, Tensor& output) {
    std::memset(output.mutableBytes(), 0, output.byteSize());
    forEachBlock(run, patches, weights, [&](const kernels::MatrixProduct& product, int firstPixel, Tensor& block) {
      weights.multiply(run, product, input.view(int64_t{firstPixel} * depth, {block.dim(0), depth}), block);
      dispatch(kFloatTypes, output.dtype(),
               [&]<typename T>() { scatterPatches<T>(patches.window, firstPixel, block, output); });
    });
  });
}

}  // namespace

OpTable patchOps() {
  static constexpr OpDefinition kTable[] = {
      {"Conv3D", convolution3d},
      {"Conv3DBackpropInputV2", convolution3dBackpropInput},
      {"Dilation2D", dilation},
      {"ExtractImagePatches", extractPatches<2>},
      {"ExtractVolumePatches", extractPatches<3>},
  };
  return kTable;
}

}  // namespace sigrun::ops
