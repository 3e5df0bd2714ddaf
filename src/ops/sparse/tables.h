// Sparse, ragged and segment ops.
#pragma once

#include <vector>

#include "ops/op.h"

namespace sigrun::ops {

inline std::vector<OpTable> sparseTables() { return {}; }

}  // namespace sigrun::ops
