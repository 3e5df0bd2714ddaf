#include "kernels/normalization.h"

#include <algorithm>
#include <cmath>

#include "kernels/row_folding.h"

namespace sigrun::kernels {
namespace {

/// Rows go through each stage in groups, so that one row's waits for its sum or its division overlap the next row's
/// work.
constexpr int kGroupRows = 16;
/// A group stays in the first-level cache.
constexpr int kGroupElements = 4096;

int groupRowsFor(int length) { return std::clamp(kGroupElements / length, 1, kGroupRows); }

/// It may miss a NaN, which then shows in the sum of the exponentials.
void findLargest(const float* input, float* largest, int rows, int length) {
  for (int row = 0; row < rows; ++row, input += length) {
    largest[row] = foldRow(length, hoisted(-kInfinity), [&](int offset) { return load4(input + offset); }, atLeast)[0];
  }
}

/// Writes e^(x - largest) for each element, and each row's sum.
void exponentiate(const float* input, const float* largest, float* output, float* sums, int rows, int length) {
  constexpr int kStretch = 512;  // Summed as floats.
  for (int row = 0; row < rows; ++row) {
    const Float4 shift = loadSplat(largest + row);
    double total = 0;
    for (int start = 0; start < length; start += kStretch) {
      Float4 sum = hoisted(0);
      int left = std::min(kStretch, length - start);
#pragma clang loop unroll(disable)
      for (; left >= 8; left -= 8, input += 8, output += 8) {
        const Float4 low = boundedExp(load4(input) - shift);
        const Float4 high = boundedExp(load4(input + 4) - shift);
        store4(output, low);
        store4(output + 4, high);
        sum += low + high;
      }
#pragma clang loop unroll(disable)
      for (int offset = 0; offset < left; offset += 4) {
        const Float4 power = boundedExp(keepFirst(load4(input + offset) - shift, left - offset, hoisted(-kInfinity)));
        storeFirst(output + offset, power, left - offset);
        sum += power;
      }
      input += left;
      output += left;
      total += sumOfLanes(sum);
    }
    sums[row] = static_cast<float>(total);
  }
}

/// Rows this short would leave most lanes idle, so each lane takes a row of its own.
constexpr int kShortRow = 8;

void softmaxOfShortRows(const float* input, float* output, int rows, int length) {
  for (int first = 0; first < rows; first += 4) {
    // The lanes past the end repeat the last row.
    int starts[4];
    for (int lane = 0; lane < 4; ++lane) starts[lane] = std::min(first + lane, rows - 1) * length;
    Float4 columns[kShortRow];
    Float4 largest = hoisted(-kInfinity);
#pragma clang loop unroll(disable)
    for (int i = 0; i < length; ++i) {
      columns[i] = Float4{input[starts[0] + i], input[starts[1] + i], input[starts[2] + i], input[starts[3] + i]};
      largest = atLeast(largest, columns[i]);
    }
    Float4 sum = hoisted(0);
#pragma clang loop unroll(disable)
    for (int i = 0; i < length; ++i) {
      columns[i] = boundedExp(columns[i] - largest);
      sum += columns[i];
    }
    const Float4 factor = hoisted(1) / sum;
#pragma clang loop unroll(disable)
    for (int i = 0; i < length; ++i) {
      const Float4 shares = columns[i] * factor;
      for (int lane = 0; lane < 4; ++lane) output[starts[lane] + i] = shares[lane];
    }
  }
}

template <bool kHasScale, bool kHasOffset>
void writeNormalized(const LayerNorm& norm, const float* input, float* output, int length, float mean, float factor) {
  const float* scale = norm.scale;
  const float* offset = norm.offset;
  const Float4 means = splat(mean);
  const Float4 factors = splat(factor);
  writeRow(output, length, [&](int i) {
    const Float4 value = (load4(input + i) - means) * factors;
    if constexpr (kHasScale && kHasOffset) return multiplyAdd(value, load4(scale + i), load4(offset + i));
    return kHasScale ? value * load4(scale + i) : kHasOffset ? value + load4(offset + i) : value;
  });
}

}  // namespace

void softmaxRows(const float* input, float* output, int rows, int length) {
  if (length <= kShortRow) return softmaxOfShortRows(input, output, rows, length);
  const int groupRows = groupRowsFor(length);
  for (int first = 0; first < rows; first += groupRows) {
    const int count = std::min(groupRows, rows - first);
    float largest[kGroupRows];
    float sums[kGroupRows];
    findLargest(input + first * length, largest, count, length);
    exponentiate(input + first * length, largest, output + first * length, sums, count, length);
    for (int row = 0; row < count; ++row) {
      float* powers = output + (first + row) * length;
      const Float4 factor = splat(1 / sums[row]);
      writeRow(powers, length, [&](int offset) { return load4(powers + offset) * factor; });
    }
  }
}

void logSoftmaxRows(const float* input, float* output, int rows, int length) {
  for (int row = 0; row < rows; ++row, input += length, output += length) {
    float largest = 0;
    findLargest(input, &largest, 1, length);
    const auto shiftedAt = [&](int offset) { return load4(input + offset) - largest; };
    const Float4 logSum = log4(splat(sumRow(length, [&](int offset) { return boundedExp(shiftedAt(offset)); })));
    writeRow(output, length, [&](int offset) { return shiftedAt(offset) - logSum; });
  }
}

void layerNormRows(const LayerNorm& norm, const float* input, float* output, int rows, int length) {
  const auto write = norm.scale != nullptr
                         ? (norm.offset != nullptr ? writeNormalized<true, true> : writeNormalized<true, false>)
                         : (norm.offset != nullptr ? writeNormalized<false, true> : writeNormalized<false, false>);
  const auto elements = static_cast<float>(length);
  const int groupRows = groupRowsFor(length);
  for (int first = 0; first < rows; first += groupRows, input += groupRows * length, output += groupRows * length) {
    const int count = std::min(groupRows, rows - first);
    float means[kGroupRows] = {};
    float factors[kGroupRows];
    for (int row = 0; row < count && norm.isCentred; ++row) {
      means[row] = sumRow(length, [&](int i) { return load4(input + row * length + i); }) / elements;
    }
    for (int row = 0; row < count; ++row) {
      const Float4 mean = loadSplat(means + row);
      const float squares = sumRow(length, [&](int i) {
        const Float4 deviation = load4(input + row * length + i) - mean;
        return deviation * deviation;
      });
      factors[row] = 1 / std::sqrt(squares / elements + norm.epsilon);
    }
    for (int row = 0; row < count; ++row) {
      write(norm, input + row * length, output + row * length, length, means[row], factors[row]);
    }
  }
}

}  // namespace sigrun::kernels
