#pragma once

#include <cstdint>

#include "core/tensor.h"
#include "ops/array/indexing.h"

namespace sigrun::ops {

/// Reduces the rows of `data` that have the same one of the checked `segments`. A segment without rows is 1 for a
/// product and otherwise 0.
Tensor reduceSegments(const Tensor& data, const Tensor& segments, int64_t count, Combine combine);

}  // namespace sigrun::ops
