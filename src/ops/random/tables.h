// Random numbers.
#pragma once

#include <vector>

#include "ops/op.h"

namespace sigrun::ops {

inline std::vector<OpTable> randomTables() { return {}; }

}  // namespace sigrun::ops
