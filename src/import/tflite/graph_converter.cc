#include "import/tflite/graph_converter.h"

#include <algorithm>

#include "core/error.h"
#include "core/limits.h"
#include "import/tflite/op_mapping.h"
#include "import/tflite/op_site.h"

namespace sigrun::tflite {
namespace {

const SubgraphSpec& subgraphAt(const ModelSpec& model, int64_t index) {
  requireValidModel(index >= 0 && index < model.subgraphs.size(), "there is no subgraph ", index);
  return model.subgraphs[index];
}

bool containsAll(std::span<const int32_t> tensors, std::span<const int32_t> wanted, size_t tensorCount) {
  std::vector<bool> isThere(tensorCount);
  for (const int32_t index : tensors) isThere[index] = true;
  return std::ranges::all_of(wanted, [&](int32_t index) { return isThere[index]; });
}

}  // namespace

GraphConverter::GraphConverter(const ModelSpec& model, int64_t subgraph, Expansion& expansion, int depth)
    : model_(model),
      subgraphIndex_(subgraph),
      subgraph_(subgraphAt(model, subgraph)),
      expansion_(expansion),
      depth_(depth),
      values_(subgraph_.tensors.size()),
      isFed_(subgraph_.tensors.size()) {
  if (depth_ > limits::kNesting) fail(ErrorCode::kLimit, "subgraphs are nested more than ", limits::kNesting, " deep");
  expansion_.countNodes(1 + subgraph_.operators.size() + subgraph_.inputs.size());
}

Graph GraphConverter::convert(std::span<const int32_t> inputs, std::span<const int32_t> outputs) {
  for (const int32_t index : inputs) {
    values_[index] = graph_.addParameter(tensor(index).name);
    isFed_[index] = true;
  }
  const bool isWhole =
      containsAll(inputs, subgraph_.inputs, values_.size()) && containsAll(outputs, subgraph_.outputs, values_.size());
  const std::vector<bool> isNeeded = operatorsLeadingTo(outputs);
  for (size_t index = 0; index < isNeeded.size(); ++index) {
    const OperatorSpec& op = subgraph_.operators[index];
    if ((isWhole || isNeeded[index]) && !initializesVariable(op)) convertOperator(op);
  }
  for (const int32_t index : outputs) graph_.results.push_back(stored(index));
  return std::move(graph_);
}

Graph GraphConverter::convertBody(int64_t subgraph) {
  const SubgraphSpec& body = subgraphAt(model_, subgraph);
  return expansion_.body(&body, [&] {
    return GraphConverter(model_, subgraph, expansion_, depth_ + 1).convert(body.inputs, body.outputs);
  });
}

Graph GraphConverter::convertVariableInitializer() {
  for (int32_t index = 0; index < values_.size(); ++index) {
    const TensorSpec& variable = tensor(index);
    if (!variable.isVariable) continue;
    const NodeWriter nodes = writerFor(index);
    const Tensor zeros = Tensor::zeros(variable.isQuantized() ? DataType::kFloat : variable.dtype(), variable.shape);
    define(index, nodes.quantize(nodes.constant(zeros), variable));
  }
  for (const OperatorSpec& op : subgraph_.operators) {
    if (initializesVariable(op)) convertOperator(op);
  }
  return std::move(graph_);
}

bool GraphConverter::initializesVariable(const OperatorSpec& op) const {
  return op.name == "DEQUANTIZE" && op.inputs.size() == 1 && op.outputs.size() == 1 &&
         op.inputs[0] != OperatorSpec::kOmitted && tensor(op.inputs[0]).constant && tensor(op.outputs[0]).isVariable;
}

std::vector<bool> GraphConverter::operatorsLeadingTo(std::span<const int32_t> outputs) const {
  std::vector<bool> isRead(values_.size());
  for (const int32_t index : outputs) isRead[index] = true;
  std::vector<bool> isNeeded(subgraph_.operators.size());
  for (size_t position = isNeeded.size(); position-- > 0;) {
    const OperatorSpec& op = subgraph_.operators[position];
    isNeeded[position] =
        std::ranges::any_of(op.outputs, [&](int32_t index) { return isRead[index] && !isFed_[index]; });
    if (!isNeeded[position]) continue;
    for (const int32_t index : op.inputs) {
      if (index != OperatorSpec::kOmitted) isRead[index] = true;
    }
  }
  return isNeeded;
}

void GraphConverter::convertOperator(const OperatorSpec& op) {
  const std::string& nodeName = op.outputs.empty() ? op.name : tensor(op.outputs[0]).name;
  std::string missingOp = op.name;
  try {
    if (op.mapping != nullptr) return OpSite(*this, op, nodeName).convert();
  } catch (Error& error) {
    if (error.code() != ErrorCode::kUnsupportedOp) {
      error.addPlace(concat(op.name, " \"", nodeName, "\""));
      throw;
    }
    missingOp = concat(op.name, " with ", error.message());
  }
  // The op stays in the graph, so that the runtime can list all that are missing.
  std::vector<Value> inputs;
  for (const int32_t index : op.inputs) {
    if (index != OperatorSpec::kOmitted && values_[index].node != nullptr) inputs.push_back(values_[index]);
  }
  Node* node = graph_.add(missingOp, nodeName, std::move(inputs)).node;
  node->isControlTarget = true;
  for (int index = 0; index < op.outputs.size(); ++index) define(op.outputs[index], node->output(index));
}

Value GraphConverter::stored(int32_t index) {
  Value& value = values_[index];
  if (value.node != nullptr) return value;
  const TensorSpec& spec = tensor(index);
  if (spec.isVariable) {
    return graph_.add("ReadVariableOp", spec.name, {variableHandle(index)},
                      Attributes().setType("dtype", spec.dtype()));
  }
  if (spec.constant) return value = graph_.addConstant(spec.constant, spec.name);
  if (std::ranges::find(subgraph_.inputs, index) != subgraph_.inputs.end()) {
    fail(ErrorCode::kInvalidArgument, "the outputs depend on \"", spec.name, "\", so the signature must feed it");
  }
  fail(ErrorCode::kInvalidModel, "tensor \"", spec.name, "\" has no data, and no earlier operator gives it");
}

Value GraphConverter::real(int32_t index) { return writerFor(index).dequantize(stored(index), tensor(index)); }

void GraphConverter::define(int32_t index, Value value) {
  const TensorSpec& spec = tensor(index);
  if (spec.isVariable) {
    graph_.add("AssignVariableOp", spec.name, {variableHandle(index), value},
               Attributes().setType("dtype", spec.dtype()));
  } else if (!isFed_[index]) {
    values_[index] = value;
  }
}

Value GraphConverter::variableHandle(int32_t index) {
  Attributes attrs;
  attrs.setText("container", "variable tensors").setText("shared_name", concat(subgraphIndex_, ":", index));
  return graph_.add("VarHandleOp", tensor(index).name, {}, std::move(attrs));
}

Graph convertSubgraph(const ModelSpec& model, int64_t subgraph, std::span<const int32_t> inputs,
                      std::span<const int32_t> outputs) {
  return Expansion::of(
      [&](Expansion& expansion) { return GraphConverter(model, subgraph, expansion).convert(inputs, outputs); });
}

std::vector<Graph> convertInitializers(const ModelSpec& model) {
  std::vector<Graph> graphs;
  for (size_t index = 0; index < model.subgraphs.size(); ++index) {
    Graph zeroing = Expansion::of(
        [&](Expansion& expansion) { return GraphConverter(model, index, expansion).convertVariableInitializer(); });
    if (!zeroing.nodes.empty()) graphs.push_back(std::move(zeroing));
  }
  std::vector<bool> isCalled(model.subgraphs.size());
  for (const SubgraphSpec& subgraph : model.subgraphs) {
    for (const OperatorSpec& op : subgraph.operators) {
      if (op.name != "CALL_ONCE") continue;
      const int64_t callee = op.options.integer("subgraph");
      requireValidModel(subgraphAt(model, callee).inputs.empty(), "CALL_ONCE names a subgraph that has inputs");
      if (isCalled[callee]) continue;
      isCalled[callee] = true;
      graphs.push_back(convertSubgraph(model, callee, {}, model.subgraphs[callee].outputs));
    }
  }
  return graphs;
}

}  // namespace sigrun::tflite
