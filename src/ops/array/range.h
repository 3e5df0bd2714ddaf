#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "core/dispatch.h"
#include "core/error.h"
#include "core/limits.h"

namespace sigrun::ops {

constexpr auto kRangeTypes = kIndexTypes + kFloatTypes;

/// How many of `start`, `start + delta`... come before `limit`. It is 0 if `delta` leads away from it.
template <typename T>
int64_t rangeLength(T start, T limit, T delta) {
  require(delta != 0, "the step of a range cannot be 0");
  if (delta > 0 ? limit < start : limit > start) return 0;
  double length = 0;
  if constexpr (std::is_integral_v<T>) {
    const auto magnitude = [&](uint64_t value) { return delta > 0 ? value : 0 - value; };
    const uint64_t distance = magnitude(static_cast<uint64_t>(limit) - static_cast<uint64_t>(start));
    const uint64_t steps = distance == 0 ? 0 : (distance - 1) / magnitude(delta) + 1;
    length = static_cast<double>(steps);
  } else {
    length = std::ceil(std::abs((limit - start) / delta));
  }
  if (!(length <= limits::kTensorElements)) {
    fail(ErrorCode::kLimit, "a range of ", length, " elements is past the limit of ", limits::kTensorElements);
  }
  return static_cast<int64_t>(length);
}

}  // namespace sigrun::ops
