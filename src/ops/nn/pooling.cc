// Max and average pooling. Both also take int8 and uint8, for TFLite.
#include "kernels/pooling.h"

#include <algorithm>
#include <cstring>

#include "ops/nn/tables.h"
#include "ops/nn/window.h"

namespace sigrun::ops {
namespace {

using kernels::VolumeWindow;

constexpr Types<float, int8_t, uint8_t> kKernelTypes;

bool hasKernel(DataType dtype) {
  return dtype == DataType::kFloat || dtype == DataType::kInt8 || dtype == DataType::kUint8;
}

/// A pool as the kernels see it: the axes before those it slides along are the batch, and those after, the channels.
struct Pool {
  VolumeWindow window;
  Shape outputShape;
};

Pool poolOf(const PrepareContext& op, int spatialRank, const std::vector<int64_t>& sizes,
            const std::vector<int64_t>& strides) {
  const ImageLayout layout(op.attrs(), spatialRank);
  const Shape& image = op.input(0).shape();
  require(image.rank() == layout.rank(), "the input must have rank ", layout.rank(), ", got shape ", image);
  require(sizes.size() == layout.rank() && strides.size() == layout.rank(), "ksize and strides must have ",
          layout.rank(), " entries, got ", sizes, " and ", strides);
  const auto slidesAlong = [&](int axis) { return sizes[axis] != 1 || strides[axis] != 1; };
  require(!slidesAlong(0), "cannot pool along the batch");

  int begin = layout.spatialAxis(0);
  int end = begin + spatialRank;
  if (const int depth = layout.channelAxis(); slidesAlong(depth)) {
    for (int axis = begin; axis < end; ++axis) {
      require(!slidesAlong(axis), "cannot pool along both the channels and the spatial axes");
    }
    require(sizes[depth] > 0 && sizes[depth] == strides[depth] && image[depth] % sizes[depth] == 0,
            "a window along the channels must equal its stride and divide the ", image[depth], " channels");
    begin = depth;
    end = depth + 1;
  }

  Pool pool{{.batch = static_cast<int>(image.product(0, begin)),
             .channels = static_cast<int>(image.product(end, image.rank()))},
            image};
  for (int axis = begin; axis < end; ++axis) {
    WindowAxis& slide = pool.window.axisFromLast(end - 1 - axis);
    slide = slideWindow(op.attrs(), axis, image[axis], sizes[axis], strides[axis]);
    require(slide.padBefore < slide.kernel && slide.padAfter < slide.kernel, "padding must be smaller than the window");
    pool.outputShape.set(axis, slide.output);
  }
  require(image.elementCount() != 0 || pool.outputShape.elementCount() == 0, "cannot pool an empty input");
  return pool;
}

Pool poolOf(const PrepareContext& op, int spatialRank) {
  return poolOf(op, spatialRank, op.attrs().integers("ksize"), op.attrs().integers("strides"));
}

/// For each channel of the pixel at element `first`, puts its index in `best` if it is larger than the one there.
template <typename T>
void keepLarger(const Tensor& input, int first, std::span<int32_t> best) {
  const T* values = input.data<T>();
  for (int32_t& index : best) {
    if (index < 0 || values[index] < values[first]) index = first;
    ++first;
  }
}

/// Pools any real dtype. Returns where in the input each maximum is: the first of equals.
Tensor locateMaxima(const VolumeWindow& window, const Tensor& input, Tensor& output) {
  const auto keep = dispatch(kRealTypes, input.dtype(), []<typename T>() { return &keepLarger<T>; });
  Tensor indices(DataType::kInt32, output.shape());
  const std::span<int32_t> all = indices.mutableValues<int32_t>();
  std::ranges::fill(all, -1);
  for (int pixel = 0; pixel < all.size() / window.channels; ++pixel) {
    const std::span<int32_t> best = all.subspan(pixel * window.channels, window.channels);
    window.forEachTap(pixel, [&](int source, size_t /*tap*/) { keep(input, source * window.channels, best); });
  }
  const size_t size = elementSize(input.dtype());
  for (size_t i = 0; i < all.size(); ++i) {
    std::memcpy(output.mutableBytes() + i * size, input.bytes() + all[i] * size, size);
  }
  return indices;
}

Computation prepareMaxPool(PrepareContext& op, const Pool& pool) {
  op.declareOutput(0, op.input(0).dtype(), pool.outputShape);
  return [window = pool.window](RunContext& run) {
    const Tensor& input = run.input(0);
    if (hasKernel(input.dtype())) {
      dispatch(kKernelTypes, input.dtype(),
               [&]<typename T>() { kernels::maxPool(window, input.data<T>(), run.output(0).mutableData<T>()); });
    } else {
      locateMaxima(window, input, run.output(0));
    }
  };
}

template <int kSpatialRank>
Computation maxPool(PrepareContext& op) {
  return prepareMaxPool(op, poolOf(op, kSpatialRank));
}

Computation maxPoolV2(PrepareContext& op) {
  return prepareMaxPool(op, poolOf(op, 2, op.value(1).toIntegers(), op.value(2).toIntegers()));
}

Computation maxPoolWithArgmax(PrepareContext& op) {
  const Pool pool = poolOf(op, 2);
  op.declareOutput(0, op.input(0).dtype(), pool.outputShape);
  op.declareOutput(1, op.attrs().type("Targmax", DataType::kInt64), pool.outputShape);
  const Shape& image = op.input(0).shape();
  const auto indexRange = static_cast<int32_t>(image.product(op.attrs().flag("include_batch_in_index") ? 0 : 1, 4));
  return [window = pool.window, indexRange](RunContext& run) {
    const Tensor indices = locateMaxima(window, run.input(0), run.output(0));
    dispatch(kIndexTypes, run.output(1).dtype(), [&]<typename T>() {
      T* to = run.output(1).mutableData<T>();
      for (const int32_t index : indices.values<int32_t>()) *to++ = index % indexRange;
    });
  };
}

void averageDoubles(const VolumeWindow& window, const double* input, std::span<double> output) {
  for (int i = 0; i < output.size(); ++i) {
    double sum = 0;
    int count = 0;
    window.forEachTap(i / window.channels, [&](int source, size_t /*tap*/) {
      sum += input[source * window.channels + i % window.channels];
      ++count;
    });
    output[i] = sum / count;
  }
}

template <int kSpatialRank>
Computation averagePool(PrepareContext& op) {
  const Pool pool = poolOf(op, kSpatialRank);
  op.declareOutput(0, op.input(0).dtype(), pool.outputShape);
  return [window = pool.window](RunContext& run) {
    const Tensor& input = run.input(0);
    Tensor& output = run.output(0);
    if (input.dtype() == DataType::kDouble) {
      return averageDoubles(window, input.data<double>(), output.mutableValues<double>());
    }
    dispatch(kKernelTypes, input.dtype(),
             [&]<typename T>() { kernels::averagePool(window, input.data<T>(), output.mutableData<T>()); });
  };
}

}  // namespace

OpTable poolingOps() {
  static constexpr OpDefinition kTable[] = {
      {"AvgPool", averagePool<2>}, {"AvgPool3D", averagePool<3>}, {"MaxPool", maxPool<2>},
      {"MaxPool3D", maxPool<3>},   {"MaxPoolV2", maxPoolV2},      {"MaxPoolWithArgmax", maxPoolWithArgmax},
  };
  return kTable;
}

}  // namespace sigrun::ops
