#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "graph/graph.h"
#include "import/tflite/model_spec.h"
#include "kernels/activation.h"
#include "ops/quantized/quantization_attributes.h"

namespace sigrun::tflite {

/// Tells a node of a quantised op about one of its operands, unless that holds real numbers.
void describeQuantization(Attributes& attrs, ops::QuantizedRole role, const TensorSpec& tensor);

/// The schema's ActivationFunctionType.
kernels::Activation activationOfCode(int64_t code);

/// Appends nodes that have one name, and one dtype as their attribute "T".
class NodeWriter {
 public:
  NodeWriter(Graph& graph, std::string_view name, DataType dtype) : graph_(graph), name_(name), dtype_(dtype) {}

  DataType dtype() const { return dtype_; }
  NodeWriter as(DataType dtype) const { return {graph_, name_, dtype}; }
  NodeWriter into(Graph& graph) const { return {graph, name_, dtype_}; }
  /// For arithmetic on shapes.
  NodeWriter ints() const { return as(DataType::kInt32); }

  Value add(std::string_view op, std::vector<Value> inputs, Attributes attrs = {}) const;

  Value constant(Tensor tensor) const { return graph_.addConstant(std::move(tensor), name_); }
  Value constant(ConstantPtr shared) const { return graph_.addConstant(std::move(shared), name_); }
  /// A scalar of the writer's dtype.
  Value number(float value) const;
  Value index(int64_t value) const;
  Value indices(const std::vector<int64_t>& values) const;

  Value cast(Value x, DataType to) const;
  Value reshape(Value x, const std::vector<int64_t>& dims) const { return add("Reshape", {x, indices(dims)}); }
  Value concatenate(std::vector<Value> parts, int64_t axis) const;
  Value gather(Value table, Value indices, int64_t axis) const {
    return add("GatherV2", {table, indices, index(axis)});
  }
  /// The sizes of these axes of `x`, as a vector of int32.
  Value dimensions(Value x, const std::vector<int64_t>& axes) const;
  Value activate(Value x, const kernels::Activation& activation) const;

  /// Between the elements of `tensor` and real numbers. They change nothing unless it is quantised.
  Value dequantize(Value stored, const TensorSpec& tensor) const;
  Value quantize(Value real, const TensorSpec& tensor) const;

 private:
  Graph& graph_;
  std::string_view name_;
  DataType dtype_;
};

}  // namespace sigrun::tflite
