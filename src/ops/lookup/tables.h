// Lookup tables.
#pragma once

#include <vector>

#include "ops/op.h"

namespace sigrun::ops {

OpTable lookupOps();

inline std::vector<OpTable> lookupTables() { return {lookupOps()}; }

}  // namespace sigrun::ops
