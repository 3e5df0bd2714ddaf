// Pooling, normalisation, recurrent cells and other layers.
#pragma once

#include <vector>

#include "ops/op.h"

namespace sigrun::ops {

OpTable normalizationOps();
OpTable poolingOps();

inline std::vector<OpTable> nnTables() { return {normalizationOps(), poolingOps()}; }

}  // namespace sigrun::ops
