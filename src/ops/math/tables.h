// Element-wise ops, reductions and scans.
#pragma once

#include <vector>

#include "ops/op.h"

namespace sigrun::ops {

inline std::vector<OpTable> mathTables() { return {}; }

}  // namespace sigrun::ops
