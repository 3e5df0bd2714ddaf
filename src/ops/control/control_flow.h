#pragma once

#include "core/tensor.h"
#include "graph/graph.h"

namespace sigrun::ops {

/// Which body an If or Case node runs when its first input is `selector`.
int chosenBranch(const Node& node, const Tensor& selector);

}  // namespace sigrun::ops
