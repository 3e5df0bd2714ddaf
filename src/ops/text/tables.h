// Strings and parsing.
#pragma once

#include <vector>

#include "ops/op.h"

namespace sigrun::ops {

inline std::vector<OpTable> textTables() { return {}; }

}  // namespace sigrun::ops
