// Questions about a graph together with the bodies in it.
#pragma once

#include <unordered_set>
#include <vector>

#include "core/function_ref.h"
#include "graph/graph.h"
#include "ops/op.h"

namespace sigrun::passes {

/// Visits the bodies first, then the graph that holds them.
void forEachGraph(Graph& graph, FunctionRef<void(Graph&)> visit);
void forEachNode(const Graph& graph, FunctionRef<void(const Node&)> visit);

/// The strongest effect of the node or of any node in its bodies.
Effect effectOf(const Node& node);

/// Which of the graph's parameters `node` is, or -1.
int parameterIndex(const Graph& graph, const Node* node);

/// Whether a While node's body passes its argument `index` on unchanged.
bool isLoopInvariant(const Node& loop, int index);

/// The resource that `value` names, if it is a constant handle.
Handle constantResource(Value value);

/// A growing set of nodes that holds the inputs of each.
class NeededNodes {
 public:
  /// Adds `node` and all that it reads, and calls `onAdded` for each one that is new.
  void add(const Node* node, FunctionRef<void(const Node&)> onAdded = [](const Node&) {});
  void addSideEffects(const Graph& graph, FunctionRef<void(const Node&)> onAdded = [](const Node&) {});
  bool contains(const Node* node) const { return nodes_.contains(node); }

 private:
  std::unordered_set<const Node*> nodes_;
};

}  // namespace sigrun::passes
