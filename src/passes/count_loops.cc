// Recurrent layers and tf.map_fn loop while counters that start at 0 stay below their bounds. The number of passes is
// then known beforehand, and on small tensors testing the condition is a good part of each.
#include <algorithm>

#include "ops/control/control_flow.h"
#include "passes/passes.h"
#include "passes/rewriter.h"
#include "passes/traversal.h"

namespace sigrun::passes {
namespace {

bool isInt32(Value value, int32_t number) {
  const ConstantPtr constant = constantOf(value);
  return constant && constant->type() == TensorType(DataType::kInt32, {}) && constant->tensor().toInteger() == number;
}

bool countsFromZero(const Node& loop, int argument) {
  if (argument < 0 || !isInt32(loop.inputs[argument], 0)) return false;
  const Graph& body = loop.bodies[1];
  const Node& next = *body.results[argument].node;
  return next.op == "AddV2" && next.inputs.size() == 2 && next.inputs[0].node == body.parameters[argument] &&
         isInt32(next.inputs[1], 1);
}

/// The bound outside the loop, if `test` compares a counter with one. Else no value.
Value boundOf(Rewriter& outer, const Node& loop, const Node& test) {
  if (test.op != "Less" || test.inputs.size() != 2 ||
      !countsFromZero(loop, parameterIndex(loop.bodies[0], test.inputs[0].node)))
    return {};
  if (const ConstantPtr constant = constantOf(test.inputs[1])) return outer.addConstant(constant);
  const int argument = parameterIndex(loop.bodies[0], test.inputs[1].node);
  return argument >= 0 && isLoopInvariant(loop, argument) ? loop.inputs[argument] : Value();
}

void countLoop(Rewriter& outer, Node& loop) {
  if (loop.op != structural::kWhile) return;
  Graph& condition = loop.bodies[0];
  if (std::ranges::any_of(condition.nodes, [](const auto& node) { return effectOf(*node) == Effect::kWrites; })) return;
  const Node& test = *condition.results[0].node;
  const bool hasTwoBounds = test.op == "LogicalAnd" && test.inputs.size() == 2;
  const Value first = boundOf(outer, loop, hasTwoBounds ? *test.inputs[0].node : test);
  const Value second = hasTwoBounds ? boundOf(outer, loop, *test.inputs[1].node) : first;
  if (first.node == nullptr || second.node == nullptr) return;

  loop.inputs.push_back(hasTwoBounds ? outer.add("Minimum", {first, second}) : first);
  loop.attrs.setFlag(ops::kConditionIsCount, true);
  condition.results[0] = condition.addParameter("passes");
  loop.bodies[1].results.push_back(loop.bodies[1].addParameter("passes"));
}

}  // namespace

void countLoops(Graph& graph) { Rewriter::sweep(graph, &countLoop); }

}  // namespace sigrun::passes
