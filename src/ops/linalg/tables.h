// Decompositions and solvers.
#pragma once

#include <vector>

#include "ops/op.h"

namespace sigrun::ops {

inline std::vector<OpTable> linalgTables() { return {}; }

}  // namespace sigrun::ops
