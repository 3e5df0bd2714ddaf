// Variables.
#pragma once

#include <vector>

#include "ops/op.h"

namespace sigrun::ops {

OpTable variableAccessOps();

inline std::vector<OpTable> variableTables() { return {variableAccessOps()}; }

}  // namespace sigrun::ops
