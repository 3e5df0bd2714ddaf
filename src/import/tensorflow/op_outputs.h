// What TensorFlow's op registry says about outputs, and files leave out.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/data_type.h"
#include "import/tensorflow/source_graph.h"

namespace sigrun::tensorflow {

/// Where the tensors of the output argument `name` start among all of the node's. 0 for an op that is not known.
int64_t firstIndexOfOutput(const SourceNode& node, std::string_view name);

/// Absent for an op that is not known.
std::optional<int64_t> outputCount(const SourceNode& node);

/// kInvalid if it is not known.
DataType outputType(const SourceNode& node, int index);

}  // namespace sigrun::tensorflow
