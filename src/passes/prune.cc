// Removing what nothing needs: nodes, and the arguments and results of bodies.
#include <algorithm>
#include <unordered_map>

#include "passes/passes.h"
#include "passes/rewriter.h"
#include "passes/traversal.h"

namespace sigrun::passes {
namespace {

template <typename T>
void keepOnly(std::vector<T>& items, const std::vector<bool>& isKept, size_t first = 0) {
  size_t kept = first;
  for (size_t index = 0; index < isKept.size(); ++index) {
    if (isKept[index]) items[kept++] = items[first + index];
  }
  items.resize(kept);
}

/// Finds which arguments the bodies need for these results. A loop that needs an argument needs its next value too.
std::vector<bool> findNeededArguments(const Node& node, std::vector<bool>& isResultNeeded) {
  const bool isLoop = node.op == structural::kWhile;
  std::unordered_map<const Node*, size_t> positions;
  for (const Graph& body : node.bodies) {
    for (size_t index = 0; index < body.parameters.size(); ++index) positions[body.parameters[index]] = index;
  }
  std::vector<size_t> pendingResults;
  for (size_t index = 0; index < isResultNeeded.size(); ++index) {
    if (isResultNeeded[index]) pendingResults.push_back(index);
  }

  std::vector<bool> isArgumentNeeded(node.bodies[0].parameters.size());
  const auto onNeeded = [&](const Node& needed) {
    const auto position = positions.find(&needed);
    if (position == positions.end()) return;
    isArgumentNeeded[position->second] = true;
    if (isLoop) pendingResults.push_back(position->second);
  };
  NeededNodes needed;
  for (const Graph& body : node.bodies) needed.addSideEffects(body, onNeeded);
  if (isLoop) needed.add(node.bodies[0].results[0].node, onNeeded);
  while (!pendingResults.empty()) {
    const size_t index = pendingResults.back();
    pendingResults.pop_back();
    isResultNeeded[index] = true;
    for (size_t body = isLoop ? 1 : 0; body < node.bodies.size(); ++body) {
      needed.add(node.bodies[body].results[index].node, onNeeded);
    }
  }
  return isLoop ? isResultNeeded : isArgumentNeeded;
}

void narrowBodies(Rewriter& rewriter, Node& node) {
  const bool isLoop = node.op == structural::kWhile;
  if (!isLoop && node.op != structural::kIf && node.op != structural::kCase) return;
  std::vector<bool> isResultNeeded(node.bodies.back().results.size());
  for (int index = 0; index < isResultNeeded.size(); ++index)
    isResultNeeded[index] = rewriter.useCount(node.output(index)) > 0;
  const std::vector<bool> isArgumentNeeded = findNeededArguments(node, isResultNeeded);

  for (Graph& body : node.bodies) {
    const bool isCondition = isLoop && &body == node.bodies.data();
    if (!isCondition) keepOnly(body.results, isResultNeeded);
    keepOnly(body.parameters, isArgumentNeeded);
    prune(body);
  }
  keepOnly(node.inputs, isArgumentNeeded, isLoop ? 0 : 1);
  for (int index = 0, kept = 0; index < isResultNeeded.size(); ++index) {
    if (isResultNeeded[index]) rewriter.replace(node.output(index), node.output(kept++));
  }
}

}  // namespace

void dropUnusedArguments(Graph& graph) {
  prune(graph);
  Rewriter::sweep(graph, &narrowBodies);
}

void prune(Graph& graph) {
  NeededNodes needed;
  for (const Node* parameter : graph.parameters) needed.add(parameter);
  for (const Value result : graph.results) needed.add(result.node);
  needed.addSideEffects(graph);
  std::erase_if(graph.nodes, [&](const auto& node) { return !needed.contains(node.get()); });
}

}  // namespace sigrun::passes
