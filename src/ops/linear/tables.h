// Convolutions and matrix products.
#pragma once

#include <vector>

#include "ops/op.h"

namespace sigrun::ops {

inline std::vector<OpTable> linearTables() { return {}; }

}  // namespace sigrun::ops
