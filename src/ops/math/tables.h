// Element-wise ops, reductions and scans.
#pragma once

#include <vector>

#include "ops/op.h"

namespace sigrun::ops {

OpTable elementwiseOps();
OpTable checkedElementwiseOps();
OpTable fakeQuantOps();
OpTable reductionOps();
OpTable scanOps();
OpTable normalizationOps();

inline std::vector<OpTable> mathTables() {
  return {elementwiseOps(), checkedElementwiseOps(), fakeQuantOps(), reductionOps(), scanOps(), normalizationOps()};
}

}  // namespace sigrun::ops
