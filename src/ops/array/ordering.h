// Sorting and grouping, written once for all dtypes.
#pragma once

#include <cstdint>

#include "core/function_ref.h"
#include "core/tensor.h"

namespace sigrun::ops {

/// For each real number, bool or string, an int64 that compares as it does. NaN is the largest. The keys of strings
/// compare only with those from the same call.
Tensor sortKeys(const Tensor& tensor);

/// The numbers [0, count) as int32, sorted by `compare`, which is negative, 0 or positive. Ties keep their order.
Tensor stableOrder(int64_t count, FunctionRef<int(int32_t, int32_t)> compare);

/// Equal rows share a number. Numbers are given in order of first appearance. Both tensors are int32 vectors.
struct Groups {
  Tensor groupOfRow;
  Tensor firstRowOfGroup;
};

/// Groups the slices of the first axis. A NaN equals nothing.
Groups groupEqualRows(const Tensor& tensor);

}  // namespace sigrun::ops
