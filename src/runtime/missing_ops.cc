#include "runtime/missing_ops.h"

#include <algorithm>

#include "ops/registry.h"
#include "passes/traversal.h"

namespace sigrun {
namespace {

/// What a node and the nodes in its bodies need.
struct Needs {
  std::set<std::string> missingOps;
  std::vector<const Object*> resources;

  void add(const Node& node) {
    const bool isStructure = node.op == structural::kConstant || node.op == structural::kParameter;
    if (!isStructure && findOp(node.op) == nullptr) missingOps.insert(node.op);
    for (const Value input : node.inputs) {
      if (const Handle resource = passes::constantResource(input)) resources.push_back(resource.get());
    }
    for (const Graph& body : node.bodies) add(body);
  }

  void add(const Graph& graph) {
    for (const auto& node : graph.nodes) add(*node);
  }

  bool areMetBy(const Session& session) const {
    return missingOps.empty() && std::ranges::none_of(resources, [&](const Object* resource) {
             return session.unpreparedResources.contains(resource);
           });
  }
};

}  // namespace

std::set<std::string> missingOps(const Graph& graph, const Session& session) {
  Needs needs;
  needs.add(graph);
  if (!needs.areMetBy(session))
    needs.missingOps.insert(session.missingInitializerOps.begin(), session.missingInitializerOps.end());
  return needs.missingOps;
}

void dropUnrunnableNodes(Graph& initializer, Session& session) {
  std::unordered_set<const Node*> dropped;
  for (const auto& node : initializer.nodes) {
    Needs needs;
    needs.add(*node);
    const bool lacksInput =
        std::ranges::any_of(node->inputs, [&](Value input) { return dropped.contains(input.node); });
    if (!lacksInput && needs.areMetBy(session)) continue;
    dropped.insert(node.get());
    session.missingInitializerOps.insert(needs.missingOps.begin(), needs.missingOps.end());
    session.unpreparedResources.insert(needs.resources.begin(), needs.resources.end());
  }
  initializer.results.clear();
  std::erase_if(initializer.nodes, [&](const auto& node) { return dropped.contains(node.get()); });
}

}  // namespace sigrun
