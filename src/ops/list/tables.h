// Tensor lists, tensor arrays and optionals.
#pragma once

#include <vector>

#include "ops/op.h"

namespace sigrun::ops {

OpTable tensorListOps();
OpTable tensorArrayOps();

inline std::vector<OpTable> listTables() { return {tensorListOps(), tensorArrayOps()}; }

}  // namespace sigrun::ops
