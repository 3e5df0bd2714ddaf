// Random numbers.
#pragma once

#include <vector>

#include "ops/op.h"

namespace sigrun::ops {

OpTable randomOps();

inline std::vector<OpTable> randomTables() { return {randomOps()}; }

}  // namespace sigrun::ops
