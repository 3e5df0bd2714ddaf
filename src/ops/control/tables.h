// Branches, loops and assertions.
#pragma once

#include <vector>

#include "ops/op.h"

namespace sigrun::ops {

OpTable controlFlowOps();
OpTable diagnosticOps();

inline std::vector<OpTable> controlTables() { return {controlFlowOps(), diagnosticOps()}; }

}  // namespace sigrun::ops
