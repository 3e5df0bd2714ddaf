#include "import/tflite/node_writer.h"

#include "core/error.h"
#include "ops/math/activation_attributes.h"

namespace sigrun::tflite {
namespace {

using kernels::Activation;
using ops::QuantizedRole;

Attributes conversionAttributes(QuantizedRole role, const TensorSpec& tensor) {
  Attributes attrs;
  describeQuantization(attrs, role, tensor);
  attrs.setInteger("axis", tensor.quantization.axis);
  return attrs;
}

}  // namespace

void describeQuantization(Attributes& attrs, QuantizedRole role, const TensorSpec& tensor) {
  if (!tensor.isQuantized()) return;
  ops::setQuantization(attrs, role, tensor.quantization.scales, tensor.quantization.zeroPoints);
  if (role == QuantizedRole::kOutput) attrs.setType("out_type", tensor.dtype());
}

Activation activationOfCode(int64_t code) {
  using enum Activation::Kind;
  static constexpr Activation kActivations[] = {{kNone}, {kClamp, 0}, {kClamp, -1, 1}, {kClamp, 0, 6}, {kTanh}};
  requireSupported(code >= 0 && code < std::size(kActivations), "the fused activation ", code);
  return kActivations[code];
}

Value NodeWriter::add(std::string_view op, std::vector<Value> inputs, Attributes attrs) const {
  if (!attrs.has("T")) attrs.setType("T", dtype_);
  return graph_.add(op, name_, std::move(inputs), std::move(attrs));
}

Value NodeWriter::number(float value) const {
  return as(DataType::kFloat).cast(constant(Tensor::scalar(value)), dtype_);
}

Value NodeWriter::index(int64_t value) const { return constant(Tensor::scalar(static_cast<int32_t>(value))); }

Value NodeWriter::indices(const std::vector<int64_t>& values) const {
  return constant(Tensor::ofIndices(DataType::kInt32, {static_cast<int64_t>(values.size())}, values));
}

Value NodeWriter::cast(Value x, DataType to) const {
  if (to == dtype_) return x;
  return graph_.add("Cast", name_, {x}, Attributes().setType("SrcT", dtype_).setType("DstT", to));
}

Value NodeWriter::concatenate(std::vector<Value> parts, int64_t axis) const {
  const auto count = static_cast<int64_t>(parts.size());
  parts.push_back(index(axis));
  return add("ConcatV2", std::move(parts), Attributes().setInteger("N", count));
}

Value NodeWriter::dimensions(Value x, const std::vector<int64_t>& axes) const {
  return ints().gather(add("Shape", {x}), indices(axes), 0);
}

Value NodeWriter::activate(Value x, const Activation& activation) const {
  if (activation.kind == Activation::Kind::kNone) return x;
  if (activation.kind == Activation::Kind::kClamp && dtype_ != DataType::kFloat) {
    x = add("Maximum", {x, number(activation.min)});
    return activation.max == Activation().max ? x : add("Minimum", {x, number(activation.max)});
  }
  Attributes attrs;
  ops::setActivation(attrs, activation);
  return add("_Activation", {x}, std::move(attrs));
}

Value NodeWriter::dequantize(Value stored, const TensorSpec& tensor) const {
  if (!tensor.isQuantized()) return stored;
  return as(tensor.dtype()).add("_Dequantize", {stored}, conversionAttributes(QuantizedRole::kInput, tensor));
}

Value NodeWriter::quantize(Value real, const TensorSpec& tensor) const {
  if (!tensor.isQuantized()) return real;
  return as(DataType::kFloat).add("_Quantize", {real}, conversionAttributes(QuantizedRole::kOutput, tensor));
}

}  // namespace sigrun::tflite
