// Decompositions and solvers.
#pragma once

#include <vector>

#include "ops/op.h"

namespace sigrun::ops {

OpTable matrixDecompositionOps();

inline std::vector<OpTable> linalgTables() { return {matrixDecompositionOps()}; }

}  // namespace sigrun::ops
