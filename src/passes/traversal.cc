#include "passes/traversal.h"

#include <algorithm>

#include "ops/registry.h"

namespace sigrun::passes {

void forEachGraph(Graph& graph, FunctionRef<void(Graph&)> visit) {
  for (const auto& node : graph.nodes) {
    for (Graph& body : node->bodies) forEachGraph(body, visit);
  }
  visit(graph);
}

void forEachNode(const Graph& graph, FunctionRef<void(const Node&)> visit) {
  for (const auto& node : graph.nodes) {
    visit(*node);
    for (const Graph& body : node->bodies) forEachNode(body, visit);
  }
}

Effect effectOf(const Node& node) {
  if (node.op == structural::kConstant || node.op == structural::kParameter) return Effect::kPure;
  if (node.bodies.empty()) {
    if (const OpDefinition* definition = findOp(node.op)) return definition->effect;
    return node.isControlTarget ? Effect::kWrites : Effect::kReads;
  }
  Effect strongest = Effect::kReads;
  for (const Graph& body : node.bodies) {
    for (const auto& inner : body.nodes) strongest = std::max(strongest, effectOf(*inner));
  }
  return strongest;
}

int parameterIndex(const Graph& graph, const Node* node) {
  const auto position = std::ranges::find(graph.parameters, node);
  return position == graph.parameters.end() ? -1 : static_cast<int>(position - graph.parameters.begin());
}

bool isLoopInvariant(const Node& loop, int index) {
  return loop.bodies[1].results[index].node == loop.bodies[1].parameters[index];
}

Handle constantResource(Value value) {
  const ConstantPtr constant = constantOf(value);
  if (!constant || constant->type().dtype() != DataType::kResource || constant->type().size() != 1) return nullptr;
  return constant->tensor().item<Handle>();
}

void NeededNodes::add(const Node* node, FunctionRef<void(const Node&)> onAdded) {
  std::vector<const Node*> pending{node};
  while (!pending.empty()) {
    const Node* next = pending.back();
    pending.pop_back();
    if (!nodes_.insert(next).second) continue;
    onAdded(*next);
    for (const Value input : next->inputs) pending.push_back(input.node);
  }
}

void NeededNodes::addSideEffects(const Graph& graph, FunctionRef<void(const Node&)> onAdded) {
  for (const auto& node : graph.nodes) {
    if (!contains(node.get()) && effectOf(*node) == Effect::kWrites) add(node.get(), onAdded);
  }
}

}  // namespace sigrun::passes
