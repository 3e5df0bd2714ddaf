// Shapes, slices, joins, gathers and scatters.
#pragma once

#include <vector>

#include "ops/op.h"

namespace sigrun::ops {

OpTable fillOps();
OpTable gatherScatterOps();
OpTable joinOps();
OpTable rearrangeOps();
OpTable shapeOps();
OpTable sliceOps();
OpTable spatialOps();

inline std::vector<OpTable> arrayTables() {
  return {fillOps(), gatherScatterOps(), joinOps(), rearrangeOps(), shapeOps(), sliceOps(), spatialOps()};
}

}  // namespace sigrun::ops
