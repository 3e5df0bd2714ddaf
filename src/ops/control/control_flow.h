#pragma once

#include "core/tensor.h"
#include "graph/graph.h"

namespace sigrun::ops {

/// A flag of While: its condition runs once, and gives the number of passes.
constexpr std::string_view kConditionIsCount = "_condition_is_count";

/// Which body an If or Case node runs when its first input is `selector`.
int chosenBranch(const Node& node, const Tensor& selector);

}  // namespace sigrun::ops
