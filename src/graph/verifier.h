#pragma once

#include "graph/graph.h"

namespace sigrun {

/// Checks the structure that passes and plans rely on: order, arities of calls, branches and loops, and the limits on
/// size and nesting. Fails with `invalid-model` or `limit`.
void verify(const Graph& graph);

}  // namespace sigrun
