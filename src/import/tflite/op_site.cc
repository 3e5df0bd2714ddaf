#include "import/tflite/op_site.h"

#include <numeric>

namespace sigrun::tflite {
namespace {

/// Calls `visit` with the tensor of each input that is there, and of each output.
template <typename Visit>
void forEachOperand(const GraphConverter& converter, const OperatorSpec& op, Visit visit) {
  for (const std::vector<int32_t>* indices : {&op.inputs, &op.outputs}) {
    for (const int32_t index : *indices) {
      if (index != OperatorSpec::kOmitted) visit(converter.tensor(index));
    }
  }
}

bool areQuantizedAlike(const GraphConverter& converter, const OperatorSpec& op) {
  const TensorSpec& output = converter.tensor(op.outputs[0]);
  bool areAlike = true;
  forEachOperand(converter, op, [&](const TensorSpec& tensor) {
    if (!tensor.isQuantized()) return;
    areAlike &= tensor.dtype() == output.dtype() && tensor.quantization.scales == output.quantization.scales &&
                tensor.quantization.zeroPoints == output.quantization.zeroPoints;
  });
  return areAlike;
}

/// In the order of their bits.
Tensor everyByte(DataType dtype) {
  constexpr int kByteValues = 256;
  Tensor tensor(dtype, {kByteValues});
  auto* bytes = reinterpret_cast<uint8_t*>(tensor.mutableBytes());
  std::iota(bytes, bytes + kByteValues, 0);
  return tensor;
}

}  // namespace

OpSite::OpSite(GraphConverter& converter, const OperatorSpec& op, std::string_view name)
    : OpSite(converter, op, name, formOf(converter, op)) {}

OpSite::OpSite(GraphConverter& converter, const OperatorSpec& op, std::string_view name, Form form)
    : NodeWriter(converter.graph(), name, dtypeOf(converter, op, form)), converter_(converter), op_(op), form_(form) {}

OpSite::Form OpSite::formOf(const GraphConverter& converter, const OperatorSpec& op) {
  const Operands operands = op.mapping->operands;
  if (operands == Operands::kStored) return Form::kStored;
  requireValidModel(!op.inputs.empty() && op.inputs[0] != OperatorSpec::kOmitted && !op.outputs.empty(),
                    "it has no input or no output");
  if (operands == Operands::kMoved && areQuantizedAlike(converter, op)) return Form::kStored;
  const bool isTable = operands == Operands::kTabulated && converter.tensor(op.inputs[0]).isByteActivation() &&
                       converter.tensor(op.outputs[0]).isByteActivation();
  return isTable ? Form::kTable : Form::kReal;
}

DataType OpSite::dtypeOf(const GraphConverter& converter, const OperatorSpec& op, Form form) {
  const std::vector<int32_t>& tensors = op.mapping->operands == Operands::kMoved ? op.outputs : op.inputs;
  if (tensors.empty() || tensors[0] == OperatorSpec::kOmitted) return DataType::kFloat;
  const TensorSpec& tensor = converter.tensor(tensors[0]);
  return tensor.isQuantized() && form != Form::kStored ? DataType::kFloat : tensor.dtype();
}

void OpSite::convert() {
  forEachOperand(converter_, op_, [](const TensorSpec& tensor) {
    requireSupported(tensor.unsupportedFeature == nullptr, tensor.unsupportedFeature);
  });
  if (op_.mapping->convert != nullptr) return op_.mapping->convert(*this);
  emit(inputs(), options());
}

bool OpSite::has(int input) const {
  // Old converters wrote an empty tensor for an input that is left out.
  if (input >= inputCount() || op_.inputs[input] == OperatorSpec::kOmitted) return false;
  return !inputTensor(input).constant || inputTensor(input).shape.elementCount() != 0;
}

int32_t OpSite::inputIndex(int input) const {
  requireValidModel(input < inputCount() && op_.inputs[input] != OperatorSpec::kOmitted, "it lacks input ", input);
  return op_.inputs[input];
}

const TensorSpec& OpSite::outputTensor(int output) const {
  requireValidModel(output < outputCount(), "it lacks output ", output);
  return converter_.tensor(op_.outputs[output]);
}

Value OpSite::input(int input) const {
  if (form_ == Form::kTable) return dequantize(constant(everyByte(inputTensor(input).dtype())), inputTensor(input));
  return form_ == Form::kStored ? storedInput(input) : converter_.real(inputIndex(input));
}

std::vector<Value> OpSite::inputs() const {
  std::vector<Value> values(inputCount());
  for (int index = 0; index < inputCount(); ++index) values[index] = input(index);
  return values;
}

Value OpSite::scalarInput(int input) const {
  const TensorSpec& tensor = inputTensor(input);
  if (tensor.declaredShape.known() == Shape()) return this->input(input);
  return as(tensor.isQuantized() ? dtype() : tensor.dtype()).reshape(this->input(input), {});
}

void OpSite::setOutput(Value value, int output) const {
  if (output == 0 && fusedActivation().kind != kernels::Activation::Kind::kNone) {
    const TensorSpec& tensor = outputTensor();
    value = seesStored() && tensor.isQuantized()
                ? quantize(as(DataType::kFloat).activate(dequantize(value, tensor), fusedActivation()), tensor)
                : activate(value, fusedActivation());
  }
  if (form_ != Form::kStored) value = quantize(value, outputTensor(output));
  if (form_ == Form::kTable) value = as(inputTensor(0).dtype()).add("_LookUpBytes", {storedInput(0), value});
  setStoredOutput(value, output);
}

void OpSite::setStoredOutput(Value value, int output) const {
  requireValidModel(!outputTensor(output).isVariable || converter_.initializesVariable(op_),
                    "its output is a variable tensor");
  converter_.define(op_.outputs[output], value);
}

void OpSite::emit(std::vector<Value> inputs, Attributes attrs) const {
  attrs.erase("fused_activation");
  Node* node = add(target(), std::move(inputs), std::move(attrs)).node;
  for (int index = 0; index < outputCount(); ++index) setOutput(node->output(index), index);
}

void OpSite::updateState(int input, Value stored) const {
  if (inputTensor(input).isVariable) converter_.define(inputIndex(input), stored);
}

}  // namespace sigrun::tflite
