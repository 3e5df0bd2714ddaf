// Branches and loops. Calls never get here: they are inlined.
#include "ops/control/control_flow.h"

#include "ops/control/tables.h"

namespace sigrun::ops {
namespace {

/// Python's rule, as in TensorFlow: a scalar by its value, anything else by having elements.
bool isTrue(const Tensor& condition) {
  if (condition.rank() != 0) return condition.size() != 0;
  if (condition.dtype() == DataType::kString) return !condition.item<std::string>().empty();
  return dispatch(Types<bool>() + kRealTypes, condition.dtype(),
                  [&]<typename T>() { return condition.item<T>() != T(); });
}

std::vector<Tensor> takeInputsFrom(RunContext& op, int first) {
  std::vector<Tensor> tensors;
  tensors.reserve(op.inputCount() - first);
  for (int index = first; index < op.inputCount(); ++index) tensors.push_back(op.takeInput(index));
  return tensors;
}

void setOutputs(RunContext& op, std::vector<Tensor>& tensors) {
  for (int index = 0; index < tensors.size(); ++index) op.setOutput(index, std::move(tensors[index]));
}

void branch(RunContext& op) {
  Subroutine& body = op.body(chosenBranch(op.node(), op.input(0)));
  std::vector<Tensor> values = takeInputsFrom(op, 1);
  body.run(values, values);
  setOutputs(op, values);
}

void loop(RunContext& op) {
  std::vector<Tensor> carried = takeInputsFrom(op, 0);
  std::vector<Tensor> condition;
  const auto evaluateCondition = [&]() -> const Tensor& {
    condition = carried;
    op.body(0).run(condition, condition);
    return condition[0];
  };
  const bool isCounted = op.attrs().flag(kConditionIsCount);
  for (int64_t left = isCounted ? evaluateCondition().toInteger() : 0;
       isCounted ? left > 0 : isTrue(evaluateCondition()); --left) {
    checkTimeout();
    op.body(1).run(carried, carried);
  }
  setOutputs(op, carried);
}

void noOp(RunContext& /*op*/) {}

}  // namespace

int chosenBranch(const Node& node, const Tensor& selector) {
  if (node.op == structural::kIf) return isTrue(selector) ? 0 : 1;
  const int last = static_cast<int>(node.bodies.size()) - 1;
  const int64_t index = selector.toInteger();
  return index >= 0 && index < last ? static_cast<int>(index) : last;
}

OpTable controlFlowOps() {
  // The effect of a node with bodies is that of the nodes in them: see effectOf().
  static constexpr OpDefinition kTable[] = {
      {"If", branch, Effect::kReads},
      {"Case", branch, Effect::kReads},
      {"While", loop, Effect::kReads},
      {"NoOp", noOp},
  };
  return kTable;
}

}  // namespace sigrun::ops
