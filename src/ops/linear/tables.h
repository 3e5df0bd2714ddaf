// Convolutions and matrix products.
#pragma once

#include <vector>

#include "ops/op.h"

namespace sigrun::ops {

OpTable convolutionOps();
OpTable depthwiseBlockOps();
OpTable matrixProductOps();

inline std::vector<OpTable> linearTables() { return {convolutionOps(), depthwiseBlockOps(), matrixProductOps()}; }

}  // namespace sigrun::ops
