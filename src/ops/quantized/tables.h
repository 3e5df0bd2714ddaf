// Quantised arithmetic.
#pragma once

#include <vector>

#include "ops/op.h"

namespace sigrun::ops {

OpTable quantizedElementwiseOps();
OpTable quantizedLayerOps();
OpTable quantizedLstmOps();

inline std::vector<OpTable> quantizedTables() {
  return {quantizedElementwiseOps(), quantizedLayerOps(), quantizedLstmOps()};
}

}  // namespace sigrun::ops
