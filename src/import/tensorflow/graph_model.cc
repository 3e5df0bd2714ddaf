#include "import/tensorflow/graph_model.h"

#include <unordered_set>

#include "core/error.h"
#include "import/tensorflow/extract.h"
#include "import/tensorflow/op_outputs.h"

namespace sigrun::tensorflow {
namespace {

bool isPlaceholder(const SourceNode& node) { return node.op == "Placeholder" || node.op == "PlaceholderV2"; }

bool canBeOutput(const SourceNode& node) {
  // Freezing leaves unused weights behind, training leaves variables and summaries, and control flow its own parts.
  const bool isLeftover =
      node.op == structural::kConstant || node.op.starts_with("Placeholder") || node.op.starts_with("Var") ||
      node.op.find("Variable") != std::string::npos || node.name.ends_with("/read") || node.op.starts_with("Assign") ||
      node.op.ends_with("Summary") || isOpOrRefOp(node.op, "Switch") || isOpOrRefOp(node.op, "Exit");
  return !isLeftover && outputCount(node) != 0 && !isHandle(outputType(node, 0));
}

std::vector<Endpoint> findTensors(const SourceGraph& graph, const std::vector<TensorInfo>& infos) {
  std::vector<Endpoint> tensors;
  tensors.reserve(infos.size());
  for (const TensorInfo& info : infos) tensors.push_back(graph.findTensor(info.name));
  return tensors;
}

PartialShape declaredShape(const SourceGraph& graph, Endpoint tensor) {
  const SourceNode& node = *tensor.node;
  const NodeAttributes& attributes = node.attributes();
  if (node.op == structural::kConstant && attributes.values.has("value"))
    return {attributes.values.constant("value")->type().shape().toVector()};
  if (node.op.starts_with("Placeholder") || node.op.starts_with("Variable")) {
    // Before this version, a placeholder of unknown shape was saved like a scalar.
    constexpr int64_t kScalarPlaceholders = 22;
    PartialShape shape = attributes.values.shape("shape");
    const bool isAmbiguous = node.op == "Placeholder" && graph.producer < kScalarPlaceholders;
    if (shape.dims && !(isAmbiguous && shape.dims->empty())) return shape;
  }
  return tensor.index < attributes.outputShapes.size() ? attributes.outputShapes[tensor.index] : PartialShape();
}

void completeTensorInfo(const SourceGraph& graph, Endpoint tensor, TensorInfo& info) {
  if (info.dtype == DataType::kInvalid) info.dtype = outputType(*tensor.node, tensor.index);
  if (!info.shape.dims) info.shape = declaredShape(graph, tensor);
}

TensorInfo describeNode(const SourceGraph& graph, const SourceNode& node) {
  TensorInfo info = {.key = node.name, .name = node.name + ":0"};
  completeTensorInfo(graph, {&node}, info);
  return info;
}

}  // namespace

Signature GraphModel::describe(Signature signature) const {
  for (auto* infos : {&signature.inputs, &signature.outputs}) {
    for (TensorInfo& info : *infos) {
      const Endpoint tensor = parts_.graph.findTensor(info.name);
      const std::optional<int64_t> count = outputCount(*tensor.node);
      if (count && tensor.index >= *count) {
        fail(ErrorCode::kNotFound, "the graph has no tensor \"", info.name, "\": its node has ", *count, " outputs");
      }
      completeTensorInfo(parts_.graph, tensor, info);
    }
  }
  return signature;
}

Graph GraphModel::extract(const Signature& signature) const {
  const SourceGraph& graph = parts_.graph;
  return extractGraph(graph, findTensors(graph, signature.inputs), findTensors(graph, signature.outputs));
}

void completeSavedSignature(const SourceGraph& graph, Signature& signature) {
  for (auto* infos : {&signature.inputs, &signature.outputs}) {
    for (TensorInfo& info : *infos) {
      const std::optional<Endpoint> tensor = graph.tryResolve(graph.top, info.name);
      if (!tensor || tensor->isControl()) continue;
      // Old exporters write a scalar's shape where they know none, so only the graph is trusted on that.
      if (info.shape.dims && info.shape.dims->empty()) info.shape = {};
      completeTensorInfo(graph, *tensor, info);
    }
  }
}

std::vector<const SourceNode*> unconsumedNodes(const SourceGraph& graph) {
  std::unordered_set<const SourceNode*> consumed;
  for (const SourceNode& node : graph.top.nodes()) {
    for (const std::string& input : node.inputs)
      consumed.insert(graph.tryResolve(graph.top, input).value_or(Endpoint()).node);
  }
  std::vector<const SourceNode*> unconsumed;
  for (const SourceNode& node : graph.top.nodes()) {
    if (!consumed.contains(&node)) unconsumed.push_back(&node);
  }
  return unconsumed;
}

Signature defaultSignature(const SourceGraph& graph, const std::vector<const SourceNode*>& ignored) {
  const std::unordered_set<const SourceNode*> isIgnored(ignored.begin(), ignored.end());
  Signature signature;
  for (const SourceNode& node : graph.top.nodes()) {
    if (isPlaceholder(node) && !isIgnored.contains(&node)) signature.inputs.push_back(describeNode(graph, node));
  }
  for (const SourceNode* node : unconsumedNodes(graph)) {
    if (canBeOutput(*node) && !isIgnored.contains(node)) signature.outputs.push_back(describeNode(graph, *node));
  }
  return signature;
}

Graph extractInitializer(const SourceGraph& graph, const SourceNode& node) {
  const Endpoint target = {&node, Endpoint::kControl};
  return extractGraph(graph, {}, {&target, 1});
}

}  // namespace sigrun::tensorflow
