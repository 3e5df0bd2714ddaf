// Shapes, slices, joins, gathers and scatters.
#pragma once

#include <vector>

#include "ops/op.h"

namespace sigrun::ops {

OpTable countingOps();
OpTable diagonalOps();
OpTable fillOps();
OpTable gatherScatterOps();
OpTable joinOps();
OpTable rearrangeOps();
OpTable searchOps();
OpTable shapeOps();
OpTable sliceOps();
OpTable spatialOps();

inline std::vector<OpTable> arrayTables() {
  return {countingOps(),  diagonalOps(), fillOps(),  gatherScatterOps(), joinOps(),
          rearrangeOps(), searchOps(),   shapeOps(), sliceOps(),         spatialOps()};
}

}  // namespace sigrun::ops
