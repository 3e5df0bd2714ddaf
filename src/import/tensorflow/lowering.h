// Writes TensorFlow nodes as IR nodes: most as they are, and some in terms of other ops.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "graph/graph.h"
#include "import/tensorflow/source_graph.h"

namespace sigrun::tensorflow {

/// The IR for one node.
struct Lowered {
  /// The last node that was added, if any.
  Node* node = nullptr;
  /// If empty, the outputs are those of `node`.
  std::vector<Value> outputs;
  /// The output stands for a TF1 variable, and is the handle of its resource.
  bool isReference = false;
};

/// Adds `node`, which has no functions, to `graph`.
Lowered lower(Graph& graph, const SourceNode& node, std::vector<Value> inputs);

/// Whether the op's first input is a TF1 variable itself rather than its value.
bool takesReference(std::string_view op);

}  // namespace sigrun::tensorflow
