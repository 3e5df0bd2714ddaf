#include <unordered_set>

#include "passes/passes.h"
#include "passes/rewriter.h"
#include "passes/traversal.h"

namespace sigrun::passes {
namespace {

bool onlyReads(const Node& node) {
  return node.op == "ReadVariableOp" || node.op == "ResourceGather" || node.op == "ResourceGatherNd" ||
         node.op == "VarIsInitializedOp";
}

/// The resources whose handles go anywhere but into a read, so that a write may follow.
std::unordered_set<const Object*> findWritable(Graph& graph) {
  std::unordered_set<const Object*> writable;
  const auto add = [&](const std::vector<Value>& values) {
    for (const Value value : values) writable.insert(constantResource(value).get());
  };
  forEachGraph(graph, [&](const Graph& part) {
    for (const auto& node : part.nodes) {
      if (!onlyReads(*node)) add(node->inputs);
    }
    add(part.results);
  });
  return writable;
}

/// Whether a variable is written through a handle that is known only at run time, and so may be any of them.
bool hidesHandles(const Graph& graph) {
  bool isHidden = false;
  forEachNode(graph, [&](const Node& node) {
    const bool writesVariable =
        effectOf(node) == Effect::kWrites &&
        (node.op.starts_with("Assign") || node.op.starts_with("Resource") || node.op.starts_with("Rng"));
    isHidden |= writesVariable && !constantResource(node.input(0));
  });
  return isHidden;
}

}  // namespace

std::vector<std::shared_ptr<ops::Variable>> freezeVariables(Graph& graph) {
  std::vector<std::shared_ptr<ops::Variable>> frozen;
  if (hidesHandles(graph)) return frozen;
  const std::unordered_set<const Object*> writable = findWritable(graph);
  const auto freezeRead = [&](Rewriter& rewriter, Node& node) {
    if (!onlyReads(node)) return;
    const auto variable = std::dynamic_pointer_cast<ops::Variable>(constantResource(node.input(0)));
    const ConstantPtr value = variable && !writable.contains(variable.get()) ? variable->freeze() : nullptr;
    if (!value) return;
    frozen.push_back(variable);
    if (node.op == "VarIsInitializedOp") {
      rewriter.replace(node.output(), rewriter.addConstant(Tensor::scalar(true)));
    } else if (node.op == "ResourceGather") {
      const Value axis = rewriter.addConstant(Tensor::scalar(node.attrs.integer("batch_dims", 0)));
      node.op = "GatherV2";
      node.inputs = {rewriter.addConstant(value), node.input(1), axis};
    } else if (node.op == "ResourceGatherNd") {
      node.op = "GatherNd";
      node.inputs[0] = rewriter.addConstant(value);
    } else {
      rewriter.replace(node.output(), rewriter.addConstant(value));
    }
  };
  forEachGraph(graph, [&](Graph& part) { Rewriter::sweep(part, freezeRead); });
  return frozen;
}

}  // namespace sigrun::passes
