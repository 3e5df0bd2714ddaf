// Variables.
#pragma once

#include <vector>

#include "ops/op.h"

namespace sigrun::ops {

OpTable variableAccessOps();
OpTable variablePartOps();

inline std::vector<OpTable> variableTables() { return {variableAccessOps(), variablePartOps()}; }

}  // namespace sigrun::ops
