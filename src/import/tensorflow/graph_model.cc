#include "import/tensorflow/graph_model.h"

#include <algorithm>
#include <unordered_set>

#include "core/error.h"
#include "import/tensorflow/extract.h"
#include "import/tensorflow/op_outputs.h"

namespace sigrun::tensorflow {
namespace {

bool isPlaceholder(const SourceNode& node) { return node.op == "Placeholder" || node.op == "PlaceholderV2"; }

bool canBeOutput(const SourceNode& node) {
  // Freezing and pruning leave unused constants behind, and training leaves updates and summaries.
  const bool isLeftover = node.op == structural::kConstant || node.op.starts_with("Placeholder") ||
                          node.op.starts_with("Variable") || node.op.starts_with("Assign") ||
                          node.op.ends_with("Summary");
  return !isLeftover && outputCount(node) != 0 && !isHandle(outputType(node, 0));
}

TensorInfo describeNode(const SourceGraph& graph, const SourceNode& node) {
  TensorInfo info = {.key = node.name, .name = node.name + ":0"};
  completeTensorInfo(graph, info);
  return info;
}

}  // namespace

Signature GraphModel::describe(Signature signature) const {
  for (TensorInfo& info : signature.inputs) completeTensorInfo(parts_.graph, info);
  for (TensorInfo& info : signature.outputs) completeTensorInfo(parts_.graph, info);
  return signature;
}

Graph GraphModel::extract(const Signature& signature) const {
  const SourceGraph& graph = parts_.graph;
  return extractGraph(graph, findTensors(graph, signature.inputs), findTensors(graph, signature.outputs));
}

std::vector<Endpoint> findTensors(const SourceGraph& graph, const std::vector<TensorInfo>& infos) {
  std::vector<Endpoint> tensors;
  for (const TensorInfo& info : infos) tensors.push_back(graph.findTensor(info.name));
  return tensors;
}

PartialShape declaredShape(const SourceGraph& graph, Endpoint tensor) {
  const SourceNode& node = *tensor.node;
  const NodeAttributes& attributes = node.attributes();
  if (node.op == structural::kConstant) return {attributes.values.constant("value")->type().shape().toVector()};
  if (node.op.starts_with("Placeholder") || node.op.starts_with("Variable")) {
    // Before this version, a placeholder of unknown shape was saved like a scalar.
    constexpr int64_t kScalarPlaceholders = 22;
    PartialShape shape = attributes.values.shape("shape");
    const bool isAmbiguous = node.op == "Placeholder" && graph.producer < kScalarPlaceholders;
    if (shape.dims && !(isAmbiguous && shape.dims->empty())) return shape;
  }
  return tensor.index < attributes.outputShapes.size() ? attributes.outputShapes[tensor.index] : PartialShape();
}

void completeTensorInfo(const SourceGraph& graph, TensorInfo& info) {
  const Endpoint tensor = graph.findTensor(info.name);
  const std::optional<int64_t> count = outputCount(*tensor.node);
  if (count && tensor.index >= *count) {
    fail(ErrorCode::kNotFound, "the graph has no tensor \"", info.name, "\": its node has ", *count, " outputs");
  }
  if (info.dtype == DataType::kInvalid) info.dtype = outputType(*tensor.node, tensor.index);
  if (!info.shape.dims) info.shape = declaredShape(graph, tensor);
}

Signature defaultSignature(const SourceGraph& graph, const std::vector<const SourceNode*>& ignored) {
  std::unordered_set<const SourceNode*> consumed(ignored.begin(), ignored.end());
  for (const SourceNode& node : graph.top.nodes()) {
    for (std::string_view input : node.inputs) {
      if (input.starts_with('^')) input.remove_prefix(1);
      consumed.insert(graph.top.find(input.substr(0, input.find(':'))));
    }
  }
  Signature signature;
  for (const SourceNode& node : graph.top.nodes()) {
    if (isPlaceholder(node) && std::ranges::find(ignored, &node) == ignored.end()) {
      signature.inputs.push_back(describeNode(graph, node));
    } else if (!consumed.contains(&node) && canBeOutput(node)) {
      signature.outputs.push_back(describeNode(graph, node));
    }
  }
  return signature;
}

Graph extractInitializer(const SourceGraph& graph, const SourceNode& node) {
  const Endpoint target = {&node, Endpoint::kControl};
  return extractGraph(graph, {}, {&target, 1});
}

}  // namespace sigrun::tensorflow
