// Running the ops of the element-wise tables, alone and fused.
#include "ops/math/elementwise.h"

#include <algorithm>
#include <unordered_map>

#include "kernels/row_kernels.h"
#include "ops/math/activation_attributes.h"
#include "ops/math/fused_elementwise.h"
#include "ops/math/tables.h"

namespace sigrun::ops {
namespace {

using enum DataType;
using kernels::Row;

DataType widened(DataType dtype) {
  switch (dtype) {
    case kFloat: return kDouble;
    case kComplex64: return kComplex128;
    case kInt8:
    case kUint8:
    case kInt16:
    case kUint16: return kInt32;
    case kInt32:
    case kUint32: return kInt64;
    default: return kInvalid;
  }
}

const Overloads::Overload& overloadFor(const Overloads& overloads, DataType dtype) {
  for (DataType candidate = dtype; candidate != kInvalid; candidate = widened(candidate)) {
    for (const Overloads::Overload& overload : std::span(overloads.list, overloads.count)) {
      if (overload.argument == candidate) return overload;
    }
  }
  failUnsupportedType(dtype);
}

Operand applyOverloads(ProgramBuilder& program, const Overloads& overloads, std::span<const Operand> arguments) {
  const DataType dtype = program.dtype(arguments[0]);
  const Overloads::Overload& overload = overloadFor(overloads, dtype);
  Operand wide[Row::kMaxInputs];
  for (size_t i = 0; i < arguments.size(); ++i) {
    require(program.dtype(arguments[i]) == dtype, "the inputs have different dtypes, ", dtype, " and ",
            program.dtype(arguments[i]));
    wide[i] = program.convert(arguments[i], overload.argument);
  }
  const Operand result = program.apply(overload.kernel, overload.result, {wide, arguments.size()});
  if (overload.argument == dtype || overload.result == kBool) return result;
  if (overload.result == overload.argument) return program.convert(result, dtype);
  return program.convert(result, isComplex(overload.result) ? kComplex64 : kFloat);
}

Operand addMember(ProgramBuilder& program, const FusedElementwise::Member& member, std::span<const Operand> values) {
  std::vector<Operand> arguments;
  arguments.reserve(member.arguments.size());
  for (const int argument : member.arguments) arguments.push_back(values[argument]);
  try {
    return member.op->addTo({program, member.attrs, arguments});
  } catch (Error& error) {
    error.addPlace(concat(member.op->name, " node \"", member.name, "\""));
    throw;
  }
}

Computation fusedElementwise(PrepareContext& op) {
  const Handle attribute = op.attrs().object(FusedElementwise::kAttribute);
  const auto* fused = dynamic_cast<const FusedElementwise*>(attribute.get());
  requireValidModel(fused != nullptr, "the fused ops are missing");
  ProgramBuilder program(op);
  std::vector<Operand> values;
  values.reserve(fused->inputCount + fused->members.size());
  for (int index = 0; index < fused->inputCount; ++index) values.push_back(program.input(index));
  for (const FusedElementwise::Member& member : fused->members) values.push_back(addMember(program, member, values));
  std::vector<Operand> outputs;
  outputs.reserve(fused->outputs.size());
  for (const int output : fused->outputs) outputs.push_back(values[output]);
  return program.finish(outputs);
}

void forEachElementwiseOp(FunctionRef<void(const ElementwiseOp&)> visit) {
  for (const ElementwiseTable table : {unaryFunctions(), binaryFunctions(), logicFunctions()}) {
    for (const ElementwiseOp& op : table) visit(op);
  }
}

}  // namespace

Operand applyElementwise(ProgramBuilder& program, std::string_view op, std::initializer_list<Operand> operands) {
  return findElementwiseOp(op)->addTo({program, Attributes(), operands});
}

Operand ElementwiseCall::apply(std::string_view op, std::initializer_list<Operand> operands) const {
  return applyElementwise(program, op, operands);
}

Operand ElementwiseCall::apply(const Overloads& overloads, std::initializer_list<Operand> operands) const {
  return applyOverloads(program, overloads, operands);
}

Operand ElementwiseOp::addTo(const ElementwiseCall& call) const {
  requireValidModel(call.arguments.size() == overloads.arity, "expected ", overloads.arity, " inputs, got ",
                    call.arguments.size());
  if (overloads.arity == 1 && call.program.dtype(call.arguments[0]) == kFloat) {
    const kernels::Activation activation = activationOf(name, call.attrs);
    if (activation.kind != kernels::Activation::Kind::kNone) {
      return call.program.apply(kernels::activateRow, kFloat, call.arguments, activation);
    }
  }
  return lower != nullptr ? lower(call) : applyOverloads(call.program, overloads, call.arguments);
}

const ElementwiseOp* findElementwiseOp(std::string_view name) {
  static const auto kByName = [] {
    std::unordered_map<std::string_view, const ElementwiseOp*> byName;
    forEachElementwiseOp([&](const ElementwiseOp& op) { byName.emplace(op.name, &op); });
    return byName;
  }();
  const auto found = kByName.find(name);
  return found != kByName.end() ? found->second : nullptr;
}

Computation prepareElementwise(PrepareContext& op) {
  requireValidModel(op.inputCount() <= Row::kMaxInputs, "the node has too many inputs");
  ProgramBuilder program(op);
  Operand arguments[Row::kMaxInputs];
  for (int index = 0; index < op.inputCount(); ++index) arguments[index] = program.input(index);
  const Operand result =
      findElementwiseOp(op.node().op)->addTo({program, op.attrs(), std::span(arguments, op.inputCount())});
  return program.finish({&result, 1});
}

OpTable elementwiseOps() {
  static const auto kTable = [] {
    std::vector<OpDefinition> table = {{FusedElementwise::kOp, fusedElementwise}};
    const OpTable checked = checkedElementwiseOps();
    forEachElementwiseOp([&](const ElementwiseOp& op) {
      const auto isThis = [&](const OpDefinition& other) { return std::string_view(other.name) == op.name; };
      if (std::ranges::none_of(checked, isThis)) table.emplace_back(op.name, prepareElementwise);
    });
    return table;
  }();
  return kTable;
}

}  // namespace sigrun::ops
