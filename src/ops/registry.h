#pragma once

#include <string_view>
#include <vector>

#include "ops/op.h"

namespace sigrun {

/// nullptr if we do not have the op.
const OpDefinition* findOp(std::string_view name);

/// All tables, from every folder of ops.
std::vector<OpTable> allOpTables();

}  // namespace sigrun
