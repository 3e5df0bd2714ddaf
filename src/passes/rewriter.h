// The machinery that passes share: one sweep over a graph that offers each node to a rule.
#pragma once

#include <memory>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/function_ref.h"
#include "graph/graph.h"

namespace sigrun::passes {

/// Handed to a rule with each node. The node's inputs have been rewritten already, so a rule matches from the last node
/// of a pattern backwards. It may edit that node in place, or add nodes and replace its outputs. Nodes that are no
/// longer used stay until prune().
class Rewriter {
 public:
  /// Visits the nodes of `graph` in order, but not those of their bodies.
  static void sweep(Graph& graph, FunctionRef<void(Rewriter&, Node&)> rule);

  /// These insert a node before the one being visited. It takes that node's name.
  Value add(std::string_view op, std::vector<Value> inputs, Attributes attrs = {});
  Value addConstant(ConstantPtr constant);
  Value addConstant(Tensor tensor);

  /// Later nodes and the graph's results use `replacement` in place of this output, of the node being
  /// visited or of an earlier one.
  void replace(Value output, Value replacement);
  /// Puts the nodes of `body` in the place of the one being visited. The rule is not offered them.
  void replaceWithBody(Graph body, const std::vector<Value>& arguments);

  /// How many inputs and results read `value`. The reads of nodes that this sweep has made unused still count.
  int useCount(Value value) const;
  /// One more than the last output of `node` that is read.
  int usedOutputCount(const Node& node) const;

 private:
  struct Output {
    int uses = 0;
    Value replacement;
  };

  explicit Rewriter(Graph& graph) : graph_(graph) {}
  Output& outputAt(Value value);
  void countUses(const std::vector<Value>& values);
  void applyReplacements(std::vector<Value>& values) const;

  Graph& graph_;
  std::unordered_map<const Node*, std::vector<Output>> outputs_;
  Node* current_ = nullptr;
  bool isRemoved_ = false;
};

}  // namespace sigrun::passes
