// Sparse and ragged tensors, segments and sets.
#pragma once

#include <vector>

#include "ops/op.h"

namespace sigrun::ops {

OpTable raggedOps();
OpTable raggedVariantOps();
OpTable segmentOps();
OpTable setOps();
OpTable sparseLayoutOps();
OpTable sparseMathOps();

inline std::vector<OpTable> sparseTables() {
  return {raggedOps(), raggedVariantOps(), segmentOps(), setOps(), sparseLayoutOps(), sparseMathOps()};
}

}  // namespace sigrun::ops
