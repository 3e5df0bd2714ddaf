// Shapes, slices, joins, gathers and scatters.
#pragma once

#include <vector>

#include "ops/op.h"

namespace sigrun::ops {

inline std::vector<OpTable> arrayTables() { return {}; }

}  // namespace sigrun::ops
