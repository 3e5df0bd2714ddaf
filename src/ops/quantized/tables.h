// Quantised arithmetic.
#pragma once

#include <vector>

#include "ops/op.h"

namespace sigrun::ops {

inline std::vector<OpTable> quantizedTables() { return {}; }

}  // namespace sigrun::ops
