#include "runtime/step.h"

#include <cstring>

#include "ops/evaluate.h"

namespace sigrun {
namespace {

bool hasSameElements(const Tensor& a, const Tensor& b) {
  return a.bytes() == b.bytes() || (isPlainData(a.dtype()) && std::memcmp(a.bytes(), b.bytes(), a.byteSize()) == 0);
}

}  // namespace

void Step::loadConstant(int index) {
  if (inputs[index]->hasElements()) return;
  if (const ConstantPtr constant = constantOf(instance->node->inputs[index])) *inputs[index] = constant->tensor();
}

void Step::loadConstants() {
  for (int index = 0; index < inputs.size(); ++index) loadConstant(index);
}

void Step::prepare() {
  isPrepared_ = false;
  PrepareContext context(*instance, inputs, PrepareContext::Packing::kConstants);
  computation = definition->prepare(context);
  declarations = std::move(context.outputs());
  multiplyAdds = context.multiplyAdds();
  for (size_t index = 0; index < instance->isOutputUsed.size(); ++index) {
    const bool isDeclared = index < declarations.size() && declarations[index].tensor.dtype() != DataType::kInvalid;
    requireValidModel(isDeclared || !instance->isOutputUsed[index], "the op has no output ", index);
  }

  preparedFor_.resize(inputs.size());
  for (int index = 0; index < inputs.size(); ++index) {
    const InputUse use = context.inputUses()[index];
    if (!use.isPacked) loadConstant(index);
    preparedFor_[index] = use.decidesPreparation ? *inputs[index] : Tensor::borrowing(*inputs[index], nullptr);
  }
  isPrepared_ = true;
}

bool Step::isPreparedForInputs() const {
  if (!isPrepared_) return false;
  for (size_t index = 0; index < inputs.size(); ++index) {
    const Tensor& before = preparedFor_[index];
    if (before.type() != inputs[index]->type()) return false;
    if (before.hasElements() && !hasSameElements(before, *inputs[index])) return false;
  }
  return true;
}

void Step::compute(std::vector<Tensor>& into) {
  if (!onlyComputes && !(allocateOutputs(declarations, inputs, into) && computation)) return;
  RunContext context(*instance, inputs, into);
  computation(context);
}

void Step::run() {
  if (definition->run != nullptr) {
    for (auto& [kept, copy] : loans) copy = *kept;
    RunContext context(*instance, inputs, outputs);
    definition->run(context);
    for (size_t index = 0; index < outputs.size(); ++index) {
      requireValidModel(outputs[index].hasElements() || !instance->isOutputUsed[index], "the op has no output ", index);
    }
    return;
  }

  if (!isStatic && !isPreparedForInputs()) prepare();
  if (declarations.size() <= outputs.size()) return compute(outputs);
  std::vector<Tensor> withUnused(declarations.size());
  compute(withUnused);
  std::move(withUnused.begin(), withUnused.begin() + outputs.size(), outputs.begin());
}

}  // namespace sigrun
