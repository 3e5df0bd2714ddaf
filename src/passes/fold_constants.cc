#include <algorithm>
#include <unordered_map>

#include "ops/control/control_flow.h"
#include "ops/evaluate.h"
#include "passes/passes.h"
#include "passes/rewriter.h"
#include "passes/traversal.h"

namespace sigrun::passes {
namespace {

/// A result may be this much larger than its inputs. Beyond it, as from Fill or Tile, computing it on each call costs
/// less than keeping it.
constexpr int64_t kGrowthFactor = 4;
constexpr int64_t kGrowthBytes = 1 << 20;

/// A result that only reshapes the node's first input stays one with it, so that packing frees the elements of both.
ConstantPtr constantFor(const Node& node, Tensor result) {
  const ConstantPtr source = node.inputs.empty() ? nullptr : constantOf(node.inputs[0]);
  const bool isAlias = source && source->type().dtype() == result.dtype() && source->type().size() == result.size() &&
                       source->tensor().bytes() == result.bytes();
  return isAlias ? std::make_shared<Constant>(source->reshaped(result.shape())) : makeConstant(std::move(result));
}

void foldNode(Rewriter& rewriter, Node& node, ModelState& state) {
  const int outputCount = rewriter.usedOutputCount(node);
  const auto isConstant = [](Value input) { return input.node->op == structural::kConstant; };
  if (outputCount == 0 || !std::ranges::all_of(node.inputs, isConstant) || effectOf(node) != Effect::kPure) return;
  std::vector<Tensor> inputs;
  int64_t spareBytes = kGrowthBytes;
  for (const Value input : node.inputs) {
    inputs.push_back(constantOf(input)->tensor());
    spareBytes += kGrowthFactor * inputs.back().byteSize();
  }

  std::vector<Tensor> outputs;
  try {
    outputs = evaluate(node, std::move(inputs), outputCount, state);
  } catch (const Error&) {
    return;  // It fails again when it runs, which in a branch may be never.
  }
  for (const Tensor& output : outputs) spareBytes -= output.byteSize();
  if (spareBytes < 0) return;
  for (int index = 0; index < outputCount; ++index) {
    if (rewriter.useCount(node.output(index)) == 0) continue;
    rewriter.replace(node.output(index), rewriter.addConstant(constantFor(node, std::move(outputs[index]))));
  }
}

/// Makes the bodies use constants in place of the arguments that are constant, in a loop on every pass.
void moveConstantsIntoBodies(Node& node) {
  const bool isLoop = node.op == structural::kWhile;
  const int firstArgument = isLoop ? 0 : 1;
  std::unordered_map<const Node*, ConstantPtr> constants;
  for (int index = 0; index + firstArgument < node.inputs.size(); ++index) {
    const Value argument = node.inputs[index + firstArgument];
    if (!constantOf(argument)) continue;
    if (isLoop && !isLoopInvariant(node, index)) continue;
    for (const Graph& body : node.bodies) constants[body.parameters[index]] = constantOf(argument);
  }
  for (Graph& body : node.bodies) {
    Rewriter::sweep(body, [&](Rewriter& inner, Node& parameter) {
      const auto constant = constants.find(&parameter);
      if (constant != constants.end()) inner.replace(parameter.output(), inner.addConstant(constant->second));
    });
  }
}

void foldControlFlow(Rewriter& rewriter, Node& node, ModelState& state) {
  moveConstantsIntoBodies(node);
  const ConstantPtr selector = node.op == structural::kWhile ? nullptr : constantOf(node.inputs[0]);
  if (!selector) {
    for (Graph& body : node.bodies) foldConstants(body, state);
    return;
  }
  Graph& chosen = node.bodies[ops::chosenBranch(node, selector->tensor())];
  foldConstants(chosen, state);
  rewriter.replaceWithBody(std::move(chosen), {node.inputs.begin() + 1, node.inputs.end()});
}

}  // namespace

void foldConstants(Graph& graph, ModelState& state) {
  Rewriter::sweep(graph, [&](Rewriter& rewriter, Node& node) {
    if (node.op == structural::kIf || node.op == structural::kCase || node.op == structural::kWhile) {
      foldControlFlow(rewriter, node, state);
    } else if (node.op != structural::kConstant && node.op != structural::kParameter) {
      foldNode(rewriter, node, state);
    }
  });
}

}  // namespace sigrun::passes
