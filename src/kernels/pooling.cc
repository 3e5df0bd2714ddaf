// Each row of the output is reduced straight from the input where windows barely overlap. Elsewhere the window's rows
// are first reduced into one, which takes fewer loads. Both steps run along memory, whatever the number of channels.
#include "kernels/pooling.h"

#include <cstddef>
#include <limits>

#include "core/memory.h"
#include "kernels/parallel.h"
#include "kernels/pixel_vectors.h"

namespace sigrun::kernels {
namespace {

template <typename T>
struct Maximum {
  using In = T;
  using Out = T;
  /// The two steps of a separated reduction.
  using Down = Maximum;
  using Across = Maximum;
  static constexpr size_t kLanes = 16 / sizeof(T);

  static v128_t identity() {
    if constexpr (std::is_same_v<T, float>) return splat(std::numeric_limits<float>::lowest());
    return wasm_i8x16_splat(std::is_signed_v<T> ? INT8_MIN : 0);
  }
  static v128_t add(v128_t best, const T* next) {
    if constexpr (std::is_same_v<T, float>) return wasm_f32x4_pmax(best, wasm_v128_load(next));
    return std::is_signed_v<T> ? wasm_i8x16_max(best, wasm_v128_load(next))
                               : wasm_u8x16_max(best, wasm_v128_load(next));
  }
  static v128_t finish(v128_t best, Float4 /*count*/) { return best; }
};

template <typename T>
struct Sum {
  using In = T;
  using Out = float;
  static constexpr size_t kLanes = 4;

  static v128_t identity() { return splat(0); }
  static v128_t add(Float4 sum, const T* next) { return sum + loadAsFloats(next); }
  static v128_t finish(v128_t sum, Float4 /*count*/) { return sum; }
};

template <typename T, typename Result = T>
struct Mean : Sum<T> {
  using Out = Result;
  using Down = Sum<T>;
  using Across = Mean<float, Result>;

  static v128_t finish(Float4 sum, Float4 count) { return floatsAs<Result>(sum / count); }
};

/// `count` places in memory, `step` elements apart.
struct Taps {
  int count;
  size_t step;
};

/// output[i] is the reduction of input[i + each outer tap + each inner tap], for i < length.
template <typename Op>
[[gnu::always_inline]] inline void reduceRun(const typename Op::In* input, Taps outer, Taps inner, Float4 count,
                                             typename Op::Out* output, size_t length) {
  constexpr size_t kLanes = Op::kLanes;
  constexpr size_t kBytes = kLanes * sizeof(*output);
  for (; length >= 4 * kLanes; length -= 4 * kLanes, input += 4 * kLanes, output += 4 * kLanes) {
    v128_t a = Op::identity(), b = a, c = a, d = a;
    const auto* line = input;
    for (int lines = outer.count; lines != 0; --lines, line += outer.step) {
      const auto* tap = line;
#pragma clang loop unroll(disable)
      for (int taps = inner.count; taps != 0; --taps, tap += inner.step) {
        a = Op::add(a, tap);
        b = Op::add(b, tap + kLanes);
        c = Op::add(c, tap + 2 * kLanes);
        d = Op::add(d, tap + 3 * kLanes);
      }
    }
    storeBytes(output, Op::finish(a, count), kBytes);
    storeBytes(output + kLanes, Op::finish(b, count), kBytes);
    storeBytes(output + 2 * kLanes, Op::finish(c, count), kBytes);
    storeBytes(output + 3 * kLanes, Op::finish(d, count), kBytes);
  }
  for (size_t done = 0; done < length; done += kLanes) {
    v128_t a = Op::identity();
    const auto* line = input + done;
    for (int lines = outer.count; lines != 0; --lines, line += outer.step) {
      const auto* tap = line;
#pragma clang loop unroll(disable)
      for (int taps = inner.count; taps != 0; --taps, tap += inner.step) a = Op::add(a, tap);
    }
    storeBytes(output + done, Op::finish(a, count), std::min(kLanes, length - done) * sizeof(*output));
  }
}

/// `runs.count` calls of reduceRun(), whose inputs are `runs.step` apart and whose outputs follow each other.
template <typename Op>
[[gnu::noinline]] void reduceRuns(const typename Op::In* input, Taps runs, Taps outer, Taps inner, float count,
                                  typename Op::Out* output, size_t length) {
  for (int left = runs.count; left != 0; --left, input += runs.step, output += length) {
    reduceRun<Op>(input, outer, inner, splat(count), output, length);
  }
}

/// The positions of the input that one window covers.
struct Extent {
  int first;
  int count;
};

Extent extentAt(const WindowAxis& axis, int outputIndex) {
  const InsideTaps taps(axis, outputIndex);
  return {taps.count() == 0 ? 0 : axis.inputAt(outputIndex, taps.begin), taps.count()};
}

/// The output columns [begin, end) whose windows lie wholly inside the input.
struct Interior {
  explicit Interior(const WindowAxis& axis) {
    const int lastStart = axis.input + axis.padBefore - axis.kernel;
    end = lastStart < 0 ? 0 : std::min(lastStart / axis.stride + 1, axis.output);
    begin = std::min((axis.padBefore + axis.stride - 1) / axis.stride, end);
  }

  int begin;
  int end;
};

/// Pixels that would leave most of a register idle are pooled with a stride of 1, and the wanted ones picked out.
bool poolsEveryColumn(const VolumeWindow& window) {
  return window.columns.stride == 1 || (window.channels < 4 && window.columns.stride <= 6 / window.channels);
}

/// One row of the output, from `lines` of the input that stand for `lineCount` of them. `spare` holds an input row.
template <typename Op>
void poolRow(const VolumeWindow& window, Interior interior, const typename Op::In* input, Taps lines, float lineCount,
             typename Op::Out* output, typename Op::Out* spare) {
  const WindowAxis& columns = window.columns;
  const size_t channels = window.channels;
  const auto reduce = [&](int column, Taps runs, typename Op::Out* to, size_t length) {
    const Extent extent = extentAt(columns, column);
    reduceRuns<Op>(input + extent.first * channels, runs, lines, {extent.count, channels}, lineCount * extent.count, to,
                   length);
  };
  constexpr Taps kOnce{1, 0};
  for (int x = 0; x < interior.begin; ++x) reduce(x, kOnce, output + x * channels, channels);
  for (int x = interior.end; x < columns.output; ++x) reduce(x, kOnce, output + x * channels, channels);

  const int count = interior.end - interior.begin;
  if (count == 0) return;
  const size_t step = columns.stride * channels;
  output += interior.begin * channels;
  if (!poolsEveryColumn(window)) return reduce(interior.begin, {count, step}, output, channels);
  reduce(interior.begin, kOnce, columns.stride == 1 ? output : spare, (count - 1) * step + channels);
  if (columns.stride == 1) return;
  for (size_t channel = 0; channel < channels; ++channel) {
    for (int x = 0; x < count; ++x) output[x * channels + channel] = spare[x * step + channel];
  }
}

template <typename Op>
void pool(const VolumeWindow& window, const typename Op::In* input, typename Op::Out* output) {
  const auto& [batch, planes, rows, columns, channels] = window;
  const size_t rowLength = size_t(columns.input) * channels;
  const size_t planeLength = rows.input * rowLength;
  const size_t outputRowLength = size_t(columns.output) * channels;
  const Interior interior(columns);

  const int64_t height = std::min(rows.kernel, rows.input);
  const int64_t width = std::min(columns.kernel, columns.input);
  const int64_t advance = poolsEveryColumn(window) ? 1 : columns.stride;
  const bool isDirect = planes.kernel == 1 && height * width <= advance * (height + 1) + width;

  const int64_t outputRows = int64_t{batch} * planes.output * rows.output;
  const int64_t depth = std::min(planes.kernel, planes.input);
  const int64_t cost = 4 * outputRows * (depth * height * rowLength + width * outputRowLength);
  const Buffer scratch(DataType::kFloat, int64_t{2} * rowLength * laneCount(cost));

  parallelFor(outputRows, cost, [&](int64_t begin, int64_t end, int lane) {
    float* laneScratch = scratch.data<float>() + 2 * rowLength * lane;
    auto* reducedRow = reinterpret_cast<Op::Down::Out*>(laneScratch);
    auto* spare = reinterpret_cast<Op::Out*>(laneScratch + rowLength);
    for (int row = static_cast<int>(begin); row < end; ++row) {
      const int outputPlane = row / rows.output;
      const Extent deep = extentAt(planes, outputPlane % planes.output);
      const Extent down = extentAt(rows, row % rows.output);
      const size_t plane = size_t(outputPlane / planes.output) * planes.input + deep.first;
      const auto* corner = input + plane * planeLength + down.first * rowLength;
      const float lineCount = static_cast<float>(deep.count * down.count);
      auto* to = output + row * outputRowLength;
      if (isDirect) {
        poolRow<Op>(window, interior, corner, {deep.count * down.count, rowLength}, lineCount, to, spare);
      } else {
        reduceRuns<typename Op::Down>(corner, {1, 0}, {deep.count, planeLength}, {down.count, rowLength}, 1, reducedRow,
                                      rowLength);
        poolRow<typename Op::Across>(window, interior, reducedRow, {1, 0}, lineCount, to, spare);
      }
    }
  });
}

}  // namespace

template <typename T>
void maxPool(const VolumeWindow& window, const T* input, T* output) {
  pool<Maximum<T>>(window, input, output);
}

template <typename T>
void averagePool(const VolumeWindow& window, const T* input, T* output) {
  pool<Mean<T>>(window, input, output);
}

template void maxPool(const VolumeWindow&, const float*, float*);
template void maxPool(const VolumeWindow&, const int8_t*, int8_t*);
template void maxPool(const VolumeWindow&, const uint8_t*, uint8_t*);
template void averagePool(const VolumeWindow&, const float*, float*);
template void averagePool(const VolumeWindow&, const int8_t*, int8_t*);
template void averagePool(const VolumeWindow&, const uint8_t*, uint8_t*);

void dilate(const VolumeWindow& window, const float* input, const float* heights, float* output) {
  const int channels = window.channels;
  const int64_t pixels = int64_t{window.batch} * window.planes.output * window.rows.output * window.columns.output;
  const int64_t cost = 4 * pixels * channels * window.planes.kernel * window.rows.kernel * window.columns.kernel;
  parallelFor(pixels, cost, [&](int64_t begin, int64_t end, int /*lane*/) {
    for (int pixel = static_cast<int>(begin); pixel < end; ++pixel) {
      for (int channel = 0; channel < channels; channel += 4) {
        Float4 best = Maximum<float>::identity();
        window.forEachTap(pixel, [&](int source, size_t tap) {
          best = atLeast(best, load4(input + source * channels + channel) + load4(heights + tap * channels + channel));
        });
        storeFirst(output + pixel * channels + channel, best, channels - channel);
      }
    }
  });
}

}  // namespace sigrun::kernels
