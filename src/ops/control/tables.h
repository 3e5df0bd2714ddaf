// Branches, loops and assertions.
#pragma once

#include <vector>

#include "ops/op.h"

namespace sigrun::ops {

OpTable controlFlowOps();

inline std::vector<OpTable> controlTables() { return {controlFlowOps()}; }

}  // namespace sigrun::ops
