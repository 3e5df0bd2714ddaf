#include "ops/evaluate.h"

#include <algorithm>

#include "ops/registry.h"

namespace sigrun {

std::vector<Tensor> evaluate(const Node& node, std::vector<Tensor> inputs, int outputCount, ModelState& state) {
  const OpDefinition* definition = findOp(node.op);
  requireSupported(definition != nullptr, "the op ", node.op, " is not supported");
  NodeInstance instance{&node, &state, std::vector<bool>(outputCount, true), std::vector<bool>(inputs.size(), true)};
  std::vector<Tensor*> slots;
  slots.reserve(inputs.size());
  for (Tensor& input : inputs) slots.push_back(&input);

  std::vector<Tensor> outputs(outputCount);
  RunContext run(instance, slots, outputs);
  if (definition->run != nullptr) {
    definition->run(run);
  } else {
    PrepareContext prepare(instance, slots, PrepareContext::Packing::kNever);
    const Computation computation = definition->prepare(prepare);
    outputs.resize(std::max<size_t>(outputCount, prepare.outputs().size()));
    if (allocateOutputs(prepare.outputs(), slots, outputs) && computation) computation(run);
    outputs.resize(outputCount);
  }
  requireValidModel(std::ranges::all_of(outputs, &Tensor::hasElements), node, " has fewer than ", outputCount,
                    " outputs");
  return outputs;
}

Tensor evaluate(std::string_view op, std::vector<Tensor> inputs, Attributes attrs, ModelState& state) {
  const Node node{.op = std::string(op), .attrs = std::move(attrs)};
  return std::move(evaluate(node, std::move(inputs), 1, state)[0]);
}

bool allocateOutputs(std::span<const OutputDeclaration> declarations, std::span<Tensor* const> inputs,
                     std::vector<Tensor>& outputs) {
  bool hasWork = false;
  for (size_t index = 0; index < declarations.size(); ++index) {
    const OutputDeclaration& declared = declarations[index];
    if (declared.viewedInput >= 0) {
      outputs[index] = inputs[declared.viewedInput]->view(declared.viewOffset, declared.tensor.shape());
    } else if (declared.isComputed()) {
      if (!declared.isInArena) outputs[index] = Tensor(declared.tensor.type());
      hasWork |= declared.tensor.size() != 0;
    } else {
      outputs[index] = declared.tensor;
    }
  }
  return hasWork;
}

}  // namespace sigrun
