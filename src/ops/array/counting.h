#pragma once

#include <cstdint>

#include "core/tensor.h"

namespace sigrun::ops {

/// Counts how often each index occurs, as `dtype`. Negative ones are left out, and the others are below `count`.
Tensor countIndices(const Tensor& indices, int64_t count, DataType dtype);

/// The bincount ops. `shape` is [bins] or [rows, bins], and `rows` the checked int32 row of each value. Values past
/// the last bin are left out. Empty `weights` count as ones, and give the result its dtype.
Tensor countBins(const Tensor& values, const Tensor& rows, const Shape& shape, const Tensor& weights, bool isBinary);

}  // namespace sigrun::ops
