#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "kernels/window_axis.h"

namespace sigrun::kernels {

/// The taps [begin, end) of one window that fall inside the input.
struct InsideTaps {
  InsideTaps(const WindowAxis& axis, int outputIndex) {
    const int start = axis.inputAt(outputIndex, 0);
    const auto tapsWithin = [&](int distance) {
      const int taps = axis.dilation == 1 ? distance : (distance + axis.dilation - 1) / axis.dilation;
      return std::clamp(taps, 0, axis.kernel);
    };
    begin = tapsWithin(-start);
    end = tapsWithin(axis.input - start);
  }

  int count() const { return end - begin; }

  int begin;
  int end;
};

/// A window that slides over [batch, planes, rows, columns, channels]. An axis that a tensor lacks keeps its default.
struct VolumeWindow {
  int batch = 1;
  WindowAxis planes;
  WindowAxis rows;
  WindowAxis columns;
  int channels = 1;

  /// Calls `visit(inputPixel, tap, count)` for the taps of one window that fall inside the input, in row-major order
  /// and in runs of adjacent pixels. Pixels are numbered through the whole batch.
  template <typename Visit>
  void forEachRun(int outputPixel, Visit visit) const {
    const int x = outputPixel % columns.output;
    const int y = outputPixel / columns.output % rows.output;
    const int outputPlane = outputPixel / columns.output / rows.output;
    const int z = outputPlane % planes.output;
    const InsideTaps deep(planes, z), down(rows, y), across(columns, x);
    if (down.count() == 0 || across.count() == 0) return;
    for (int i = deep.begin; i < deep.end; ++i) {
      const int plane = outputPlane / planes.output * planes.input + planes.inputAt(z, i);
      for (int j = down.begin; j < down.end; ++j) {
        const int firstPixel = (plane * rows.input + rows.inputAt(y, j)) * columns.input;
        // Unsigned, since a pool's window can have more taps than an int can count.
        const size_t firstTap = (size_t(i) * rows.kernel + j) * columns.kernel;
        const int run = columns.dilation == 1 ? across.count() : 1;
        for (int k = across.begin; k < across.end; k += run)
          visit(firstPixel + columns.inputAt(x, k), firstTap + k, run);
      }
    }
  }

  /// forEachRun(), one tap at a time: `visit(inputPixel, tap)`.
  template <typename Visit>
  void forEachTap(int outputPixel, Visit visit) const {
    forEachRun(outputPixel, [&](int inputPixel, size_t tap, int count) {
      for (int i = 0; i < count; ++i) visit(inputPixel + i, tap + i);
    });
  }

  /// The axis that is `count` before the columns.
  WindowAxis& axisFromLast(int count) { return *std::array{&columns, &rows, &planes}[count]; }
};

}  // namespace sigrun::kernels
