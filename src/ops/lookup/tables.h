// Lookup tables.
#pragma once

#include <vector>

#include "ops/op.h"

namespace sigrun::ops {

inline std::vector<OpTable> lookupTables() { return {}; }

}  // namespace sigrun::ops
