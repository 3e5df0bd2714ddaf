#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/error.h"
#include "import/tflite/graph_converter.h"
#include "import/tflite/node_writer.h"
#include "import/tflite/op_mapping.h"

namespace sigrun::tflite {

/// One operator as its mapping sees it. A mapping that meets something unsupported names it with requireSupported(),
/// in words that follow "OP_NAME with".
class OpSite : public NodeWriter {
 public:
  OpSite(GraphConverter& converter, const OperatorSpec& op, std::string_view name);

  /// Runs the mapping.
  void convert();

  const Attributes& options() const { return op_.options; }
  /// The op in the mapping's table line.
  const char* target() const { return op_.mapping->op; }
  int inputCount() const { return static_cast<int>(op_.inputs.size()); }
  int outputCount() const { return static_cast<int>(op_.outputs.size()); }
  /// Whether an optional input is there.
  bool has(int input) const;
  const TensorSpec& inputTensor(int input) const { return converter_.tensor(inputIndex(input)); }
  const TensorSpec& outputTensor(int output = 0) const;
  GraphConverter& converter() const { return converter_; }

  /// In the form that the mapping's Operands ask for.
  Value input(int input) const;
  std::vector<Value> inputs() const;
  /// An input that has one element, which TFLite accepts in any rank.
  Value scalarInput(int input) const;
  Value storedInput(int input) const { return converter_.stored(inputIndex(input)); }
  /// Whether input() gives the stored integers of a quantised tensor.
  bool seesStored() const { return form_ == Form::kStored; }

  /// Applies the fused activation, and quantises if input() dequantises.
  void setOutput(Value value, int output = 0) const;
  /// For a value that has had both done to it.
  void setStoredOutput(Value value, int output = 0) const;
  /// Adds the target op, whose outputs are the operator's.
  void emit(std::vector<Value> inputs, Attributes attrs = {}) const;
  /// Assigns an input, if it is a variable tensor.
  void updateState(int input, Value stored) const;

  kernels::Activation fusedActivation() const { return activationOfCode(options().integer("fused_activation", 0)); }

 private:
  enum class Form { kReal, kTable, kStored };

  OpSite(GraphConverter& converter, const OperatorSpec& op, std::string_view name, Form form);
  static Form formOf(const GraphConverter& converter, const OperatorSpec& op);
  static DataType dtypeOf(const GraphConverter& converter, const OperatorSpec& op, Form form);
  int32_t inputIndex(int input) const;

  GraphConverter& converter_;
  const OperatorSpec& op_;
  Form form_;
};

}  // namespace sigrun::tflite
