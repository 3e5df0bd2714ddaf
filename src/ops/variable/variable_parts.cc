// Reading parts of variables, and changing them by arithmetic or in parts.
#include "ops/array/indexing.h"
#include "ops/evaluate.h"
#include "ops/variable/tables.h"
#include "ops/variable/variable.h"

namespace sigrun::ops {
namespace {

void gatherFromVariable(RunContext& op) {
  const int64_t batchDims = op.attrs().integer("batch_dims", 0);
  const int64_t axis = batchDims < 0 ? batchDims + op.input(1).rank() : batchDims;
  op.setOutput(0, gather(variableIn(op.input(0)).read(), op.input(1), axis, axis));
}

void gatherNdFromVariable(RunContext& op) { op.setOutput(0, gatherNd(variableIn(op.input(0)).read(), op.input(1))); }

void variableShape(RunContext& op) {
  op.setOutput(0, evaluate("Shape", {variableIn(op.input(0)).read()}, op.attrs(), op.state()));
}

void updateWhole(RunContext& op, const char* arithmetic) {
  Variable& variable = variableIn(op.input(0));
  const Tensor value = variable.read();
  const Tensor& change = op.input(1);
  require(value.type() == change.type(), "cannot update variable \"", variable.name(), "\", which is ", value.type(),
          ", with ", change.type());
  variable.assign(evaluate(arithmetic, {value, change}, {}, op.state()));
}

void assignAdd(RunContext& op) { updateWhole(op, "AddV2"); }
void assignSub(RunContext& op) { updateWhole(op, "Sub"); }

void assignSlice(RunContext& op) {
  Variable& variable = variableIn(op.input(0));
  std::vector<Tensor> inputs = {variable.read()};
  for (int index = 1; index < op.inputCount(); ++index) inputs.push_back(op.input(index));
  variable.assign(evaluate("TensorStridedSliceUpdate", std::move(inputs), op.attrs(), op.state()));
}

template <Combine kCombine>
void scatterByRows(RunContext& op) {
  scatterRows(variableIn(op.input(0)).edit(), op.input(1), op.input(2), kCombine);
}

template <Combine kCombine>
void scatterByTuples(RunContext& op) {
  scatterNd(variableIn(op.input(0)).edit(), op.input(1), op.input(2), kCombine, badIndicesPolicy(op.attrs()));
}

}  // namespace

OpTable variablePartOps() {
  static constexpr OpDefinition kTable[] = {
      {"ResourceGather", gatherFromVariable, Effect::kReads},
      {"ResourceGatherNd", gatherNdFromVariable, Effect::kReads},
      {"VariableShape", variableShape, Effect::kReads},
      {"AssignAddVariableOp", assignAdd, Effect::kWrites},
      {"AssignSubVariableOp", assignSub, Effect::kWrites},
      {"ResourceStridedSliceAssign", assignSlice, Effect::kWrites},
      {"ResourceScatterUpdate", scatterByRows<Combine::kReplace>, Effect::kWrites},
      {"ResourceScatterAdd", scatterByRows<Combine::kAdd>, Effect::kWrites},
      {"ResourceScatterSub", scatterByRows<Combine::kSubtract>, Effect::kWrites},
      {"ResourceScatterMul", scatterByRows<Combine::kMultiply>, Effect::kWrites},
      {"ResourceScatterDiv", scatterByRows<Combine::kDivide>, Effect::kWrites},
      {"ResourceScatterMin", scatterByRows<Combine::kMin>, Effect::kWrites},
      {"ResourceScatterMax", scatterByRows<Combine::kMax>, Effect::kWrites},
      {"ResourceScatterNdUpdate", scatterByTuples<Combine::kReplace>, Effect::kWrites},
      {"ResourceScatterNdAdd", scatterByTuples<Combine::kAdd>, Effect::kWrites},
      {"ResourceScatterNdSub", scatterByTuples<Combine::kSubtract>, Effect::kWrites},
      {"ResourceScatterNdMin", scatterByTuples<Combine::kMin>, Effect::kWrites},
      {"ResourceScatterNdMax", scatterByTuples<Combine::kMax>, Effect::kWrites},
  };
  return kTable;
}

}  // namespace sigrun::ops
