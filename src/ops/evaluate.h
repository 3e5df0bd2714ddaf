#pragma once

#include <string_view>
#include <vector>

#include "ops/op.h"

namespace sigrun {

/// Runs one node without bodies on these inputs, outside any plan, and returns its first `outputCount` outputs.
std::vector<Tensor> evaluate(const Node& node, std::vector<Tensor> inputs, int outputCount, ModelState& state);

/// The first output of another op, for an op or a pass that is defined in terms of it.
Tensor evaluate(std::string_view op, std::vector<Tensor> inputs, Attributes attrs, ModelState& state);

/// Gives each of a planned op's outputs its elements: new ones, a view of an input, or the declared constant.
/// Returns whether there is anything to compute.
bool allocateOutputs(std::span<const OutputDeclaration> declarations, std::span<Tensor* const> inputs,
                     std::vector<Tensor>& outputs);

}  // namespace sigrun
