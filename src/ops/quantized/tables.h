// Quantised arithmetic.
#pragma once

#include <vector>

#include "ops/op.h"

namespace sigrun::ops {

OpTable quantizedElementwiseOps();
OpTable quantizedLayerOps();

inline std::vector<OpTable> quantizedTables() { return {quantizedElementwiseOps(), quantizedLayerOps()}; }

}  // namespace sigrun::ops
