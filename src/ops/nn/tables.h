// Pooling, normalisation, recurrent cells and other layers.
#pragma once

#include <vector>

#include "ops/op.h"

namespace sigrun::ops {

inline std::vector<OpTable> nnTables() { return {}; }

}  // namespace sigrun::ops
