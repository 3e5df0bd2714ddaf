#include "graph/verifier.h"

#include <algorithm>
#include <unordered_set>

#include "core/error.h"
#include "core/limits.h"

namespace sigrun {
namespace {

void verifyBodies(const Node& node) {
  const bool isBranch = node.op == structural::kIf || node.op == structural::kCase;
  const bool isLoop = node.op == structural::kWhile;
  if (!isBranch && !isLoop && node.op != structural::kCall) return;

  const size_t bodyCount = node.op == structural::kCase   ? std::max<size_t>(node.bodies.size(), 1)
                           : node.op == structural::kCall ? 1
                                                          : 2;
  requireValidModel(node.bodies.size() == bodyCount, node, " has ", node.bodies.size(), " functions, not ", bodyCount);
  for (const Graph& body : node.bodies) {
    requireValidModel(body.parameters.size() + (isBranch ? 1 : 0) == node.inputs.size(), node, " has ",
                      node.inputs.size(), " inputs for a function of ", body.parameters.size(), " arguments");
    requireValidModel(!isBranch || body.results.size() == node.bodies[0].results.size(), node,
                      " has branches with different numbers of results");
  }
  requireValidModel(
      !isLoop || (node.bodies[0].results.size() == 1 && node.bodies[1].results.size() == node.inputs.size()), node,
      " has a condition or a body with the wrong number of results");
}

void verifyGraph(const Graph& graph, int depth, int64_t& nodeCount) {
  if (depth > limits::kNesting) fail(ErrorCode::kLimit, "functions are nested more than ", limits::kNesting, " deep");
  nodeCount += static_cast<int64_t>(graph.nodes.size());
  if (nodeCount > limits::kNodes) fail(ErrorCode::kLimit, "the function has more than ", limits::kNodes, " nodes");

  std::unordered_set<const Node*> defined;
  const auto isDefined = [&](Value value) {
    if (!defined.contains(value.node) || value.index < 0) return false;
    const Node& producer = *value.node;
    if (producer.op == structural::kParameter || producer.op == structural::kConstant) return value.index == 0;
    return value.index < (producer.bodies.empty() ? limits::kNodeOutputs : producer.bodies.back().results.size());
  };
  size_t parameterCount = 0;
  for (const auto& node : graph.nodes) {
    requireValidModel(std::ranges::all_of(node->inputs, isDefined), *node, " uses a tensor that no earlier node gives");
    if (node->op == structural::kParameter) ++parameterCount;
    verifyBodies(*node);
    for (const Graph& body : node->bodies) verifyGraph(body, depth + 1, nodeCount);
    defined.insert(node.get());
  }
  requireValidModel(parameterCount == graph.parameters.size(), "a node has the reserved op ", structural::kParameter);
  requireValidModel(std::ranges::all_of(graph.results, isDefined), "a function returns a tensor that no node gives");
}

}  // namespace

void verify(const Graph& graph) {
  int64_t nodeCount = 0;
  verifyGraph(graph, 0, nodeCount);
}

}  // namespace sigrun
