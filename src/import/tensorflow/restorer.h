// A SavedModel's own restore op says which tensor of the checkpoint goes to which variable or table. This keeps the
// part of it that is needed, and puts constants where it would read files.
#pragma once

#include <string>
#include <vector>

#include "core/function_ref.h"
#include "graph/graph.h"
#include "import/tensorflow/checkpoint.h"

namespace sigrun::tensorflow {

class Restorer {
 public:
  /// Restores all tables, and the variables whose VarHandleOp `isNeeded`.
  Restorer(Graph restoreOp, FunctionRef<bool(const Node&)> isNeeded);

  bool isEmpty() const { return savedTensors_.empty(); }
  std::vector<std::string> neededShards(const Checkpoint& checkpoint) const;
  /// The initialiser, with the tensors read. Call it once.
  Graph load(const Checkpoint& checkpoint);

 private:
  struct SavedTensor {
    /// A Const that has no value yet.
    Node* node;
    std::string key;
    std::string slice;
  };

  std::vector<Value> flatten(Graph& graph, const std::vector<Value>& arguments);
  std::vector<Value> addSavedTensors(const Node& restore);
  void prune(FunctionRef<bool(const Node&)> isNeeded);

  Graph graph_;
  std::vector<SavedTensor> savedTensors_;
};

}  // namespace sigrun::tensorflow
