// Tensor lists, tensor arrays and optionals.
#pragma once

#include <vector>

#include "ops/op.h"

namespace sigrun::ops {

inline std::vector<OpTable> listTables() { return {}; }

}  // namespace sigrun::ops
