#include "ops/op.h"

#include "core/limits.h"

namespace sigrun {

void OpContext::failMissingInput(int index) const {
  fail(ErrorCode::kInvalidModel, "input ", index, " is missing: the node has ", inputs_.size());
}

Tensor RunContext::allocateOutput(int index, DataType dtype, const Shape& shape) {
  Tensor tensor(dtype, shape);
  setOutput(index, tensor);
  return tensor;
}

void RunContext::setOutput(int index, Tensor tensor) {
  // Later steps point into the vector, so it must not grow.
  if (isOutputUsed(index)) outputs_[index] = std::move(tensor);
}

Tensor RunContext::takeInput(int index) {
  Tensor& slot = inputSlot(index);
  return instance_.isLastUse[index] ? std::move(slot) : slot;
}

const Tensor& PrepareContext::value(int index) {
  Tensor& slot = inputSlot(index);
  if (!slot.hasElements()) {
    const ConstantPtr known = constant(index);
    if (!known) throw ValueNotKnownYet();  // NOLINT(bugprone-std-exception-baseclass): not an error
    slot = known->tensor();
  }
  uses_[index].decidesPreparation = true;
  return slot;
}

ConstantPtr PrepareContext::constant(int index) const {
  return packing_ == Packing::kConstants ? constantOf(node().input(index)) : nullptr;
}

std::shared_ptr<const PackedTensor> PrepareContext::packConstant(
    int index, const std::string& layout, FunctionRef<std::shared_ptr<const PackedTensor>(const Tensor&)> pack) {
  const ConstantPtr weights = constant(index);
  if (!weights) return nullptr;
  std::shared_ptr<const PackedTensor> packed = weights->findPacked(layout);
  if (!packed) {
    packed = pack(weights->tensor());
    weights->addPacked(layout, packed);
  }
  uses_[index].isPacked = true;
  return packed;
}

OutputDeclaration& PrepareContext::declaration(int index) {
  if (index < 0 || index >= limits::kNodeOutputs) {
    fail(ErrorCode::kLimit, "a node may have at most ", limits::kNodeOutputs, " outputs");
  }
  if (index >= outputs_.size()) outputs_.resize(index + 1);
  return outputs_[index];
}

void PrepareContext::declareOutput(int index, DataType dtype, const Shape& shape) {
  const TensorType type(dtype, shape);
  if (type.byteSize() > limits::kTensorBytes) {
    fail(ErrorCode::kLimit, type, " is past the limit of ", limits::kTensorBytes, " bytes in one tensor");
  }
  declaration(index) = {Tensor::borrowing(type, nullptr)};
}

void PrepareContext::declareView(int index, int inputIndex, const Shape& shape, int64_t offset) {
  const TensorType& viewed = input(inputIndex);
  const TensorType type(viewed.dtype(), shape);
  require(offset >= 0 && offset <= viewed.size() - type.size(), "shape ", shape, " does not fit in ", viewed);
  declaration(index) = {Tensor::borrowing(type, nullptr), inputIndex, offset};
}

void PrepareContext::declareConstant(int index, Tensor tensor) { declaration(index) = {std::move(tensor)}; }

}  // namespace sigrun
