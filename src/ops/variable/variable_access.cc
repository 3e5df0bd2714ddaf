// Naming, reading and assigning whole variables.
#include "ops/variable/tables.h"
#include "ops/variable/variable.h"

namespace sigrun::ops {
namespace {

void varHandle(RunContext& op) {
  const Handle variable = op.state().resource(op.node(), [&] { return std::make_shared<Variable>(op.node().name); });
  op.setOutput(0, Tensor::ofHandle(DataType::kResource, variable));
}

void readVariable(RunContext& op) { op.setOutput(0, variableIn(op.input(0)).read()); }

void assignVariable(RunContext& op) {
  Variable& variable = variableIn(op.input(0));
  if (op.attrs().flag("validate_shape") && variable.isInitialized()) {
    const Shape shape = variable.read().shape();
    require(shape == op.input(1).shape(), "cannot assign shape ", op.input(1).shape(), " to variable \"",
            variable.name(), "\" of shape ", shape);
  }
  variable.assign(op.takeInput(1));
}

void isInitialized(RunContext& op) { op.setOutput(0, Tensor::scalar(variableIn(op.input(0)).isInitialized())); }

/// A hint about TensorFlow's own copying, with no effect on any value.
void disableCopyOnRead(RunContext& /*op*/) {}

}  // namespace

OpTable variableAccessOps() {
  static constexpr OpDefinition kTable[] = {
      {"VarHandleOp", varHandle},
      {"ReadVariableOp", readVariable, Effect::kReads},
      {"AssignVariableOp", assignVariable, Effect::kWrites},
      {"VarIsInitializedOp", isInitialized, Effect::kReads},
      {"DisableCopyOnRead", disableCopyOnRead},
  };
  return kTable;
}

}  // namespace sigrun::ops
