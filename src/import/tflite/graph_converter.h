// Writes a subgraph as a Graph.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "graph/graph.h"
#include "import/expansion.h"
#include "import/tflite/model_spec.h"
#include "import/tflite/node_writer.h"

namespace sigrun::tflite {

/// The graph that takes the tensors `inputs` of a subgraph and gives `outputs`. If those are all of the subgraph's
/// inputs and outputs it runs every operator, as TFLite does; else only those that lead to the outputs.
Graph convertSubgraph(const ModelSpec& model, int64_t subgraph, std::span<const int32_t> inputs,
                      std::span<const int32_t> outputs);

/// The graphs that give the variable tensors their first values and run the subgraphs that CALL_ONCE names.
std::vector<Graph> convertInitializers(const ModelSpec& model);

/// The values of one subgraph's tensors while its operators are converted.
class GraphConverter {
 public:
  GraphConverter(const ModelSpec& model, int64_t subgraph, Expansion& expansion, int depth = 0);

  Graph convert(std::span<const int32_t> inputs, std::span<const int32_t> outputs);
  /// A whole subgraph, for a branch or a loop of this one.
  Graph convertBody(int64_t subgraph);
  Graph convertVariableInitializer();

  Graph& graph() { return graph_; }
  const TensorSpec& tensor(int32_t index) const { return subgraph_.tensors[index]; }

  Value stored(int32_t index);
  /// Dequantised, if the tensor is quantised.
  Value real(int32_t index);
  /// For a variable tensor, also assigns it.
  void define(int32_t index, Value value);

  /// Float16 models dequantise a constant into a recurrent layer's state. TFLite does that on the first call only.
  bool initializesVariable(const OperatorSpec& op) const;

 private:
  std::vector<bool> operatorsLeadingTo(std::span<const int32_t> outputs) const;
  void convertOperator(const OperatorSpec& op);
  NodeWriter writerFor(int32_t index) { return {graph_, tensor(index).name, tensor(index).dtype()}; }
  Value variableHandle(int32_t index);

  const ModelSpec& model_;
  int64_t subgraphIndex_;
  const SubgraphSpec& subgraph_;
  Expansion& expansion_;
  int depth_;
  Graph graph_;
  std::vector<Value> values_;
  std::vector<bool> isFed_;
};

}  // namespace sigrun::tflite
