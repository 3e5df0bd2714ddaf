#include "import/tfjs/tfjs_model.h"

#include <utility>

#include "core/error.h"
#include "import/files.h"
#include "import/tensorflow/extract.h"
#include "import/tensorflow/graph_model.h"
#include "import/tfjs/topology.h"

namespace sigrun::tfjs {
namespace {

using tensorflow::Endpoint;
using tensorflow::GraphModel;
using tensorflow::SourceGraph;
using tensorflow::SourceNode;

Json signatureOf(Json root) {
  return root["signature"].exists() ? root["signature"] : root["userDefinedMetadata"]["signature"];
}

/// Converters list more as inputs than a caller can give: tables, weights, and placeholders that only order nodes.
bool isFedByCaller(const SourceGraph& graph, const TensorInfo& input) {
  const std::optional<Endpoint> tensor = graph.tryResolve(graph.top, input.name);
  return tensor && tensor->node->op != structural::kConstant && input.dtype != DataType::kResource &&
         !input.name.starts_with("unused_control_flow_input");
}

/// A file may list its inputs, its outputs, both or neither.
Signature parseSignature(Json json, const SourceGraph& graph) {
  Signature signature = {.methodName = std::string(json["methodName"].text())};
  for (const auto& [key, info] : json["inputs"].members()) {
    if (!info["resourceId"].exists()) signature.inputs.push_back(parseTensorInfo(key, info));
  }
  for (const auto& [key, info] : json["outputs"].members()) signature.outputs.push_back(parseTensorInfo(key, info));
  if (signature.inputs.empty() || signature.outputs.empty()) {
    Signature implied = tensorflow::defaultSignature(graph);
    if (signature.inputs.empty()) signature.inputs = std::move(implied.inputs);
    if (signature.outputs.empty()) signature.outputs = std::move(implied.outputs);
  }
  std::erase_if(signature.inputs, [&](const TensorInfo& input) { return !isFedByCaller(graph, input); });
  tensorflow::completeSavedSignature(graph, signature);
  return signature;
}

/// Newer files pass each table from an output of the initialiser to an input of the graph, with the same "resourceId".
/// That input becomes a twin of the node that names the table.
void linkResources(Json root, const SourceGraph& initializer, SourceGraph& graph) {
  std::unordered_map<std::string, std::string> outputs;
  for (const auto& [key, info] : root["initializerSignature"]["outputs"].members()) {
    if (info["resourceId"].exists()) outputs[concat(info["resourceId"].integer())] = parseTensorInfo(key, info).name;
  }
  for (const auto& [key, info] : signatureOf(root)["inputs"].members()) {
    if (!info["resourceId"].exists()) continue;
    const Endpoint output = initializer.resolve(initializer.top, outputs[concat(info["resourceId"].integer())]);
    const Graph naming = tensorflow::extractGraph(initializer, {}, {&output, 1});
    requireValidModel(naming.results.size() == 1, "the initialiser has no table for the input \"", key, "\"");
    const Node& table = *naming.results[0].node;
    requireSupported(table.inputs.empty() && table.bodies.empty(), "the input \"", key, "\" comes from ", table,
                     " of the initialiser, which is not a table");

    SourceNode& twin = *graph.top.find(graph.resolve(graph.top, parseTensorInfo(key, info).name).node->name);
    twin.op = table.op;
    Attributes& attrs = twin.editAttributes().values = table.attrs;
    if (attrs.text("shared_name", "").empty()) attrs.setText("shared_name", table.name);
  }
}

/// The converter prunes the initialiser to what must run.
Graph extractAll(const SourceGraph& initializer) {
  std::vector<Endpoint> targets;
  for (const SourceNode* node : tensorflow::unconsumedNodes(initializer)) targets.push_back({node, Endpoint::kControl});
  return tensorflow::extractGraph(initializer, {}, targets);
}

JsonDocument readJson(const FileSet& files, const std::string& entry) {
  std::optional<JsonDocument> document;
  blaming(entry, [&] { document.emplace(FileBytes(files, entry).view()); });
  const Json root = document->root();
  if (root["modelTopology"]["node"].exists()) return std::move(*document);
  if (root["modelTopology"].exists() || root["class_name"].exists()) {
    fail(ErrorCode::kUnsupportedFormat, entry,
         " is a Keras or TF.js layers model, not a graph model. To export a SavedModel, run: tensorflowjs_converter "
         "--input_format tfjs_layers_model --output_format keras_saved_model model.json saved_model");
  }
  fail(ErrorCode::kInvalidModel, entry, " is JSON, but not a TF.js graph model: it has no \"modelTopology\"");
}

class GraphModelImporter : public Importer {
 public:
  GraphModelImporter(const FileSet& files, std::string entry)
      : files_(files), entry_(std::move(entry)), document_(readJson(files, entry_)) {}

  std::vector<std::string> nextFiles() override {
    if (std::exchange(hasNamedShards_, true)) return {};
    return shardPaths(document_.root()["weightsManifest"], entry_);
  }

  std::unique_ptr<ModelSource> finish() override {
    const Json root = document_.root();
    GraphModel::Parts parts = {.format = "tfjs"};
    blaming(entry_, [&] {
      const Weights weights(root["weightsManifest"], files_, entry_);
      parts.graph = parseGraph(root["modelTopology"], weights);
      const SourceGraph initializer = parseGraph(root["modelInitializer"], weights);
      linkResources(root, initializer, parts.graph);
      parts.initializers.push_back(extractAll(initializer));
      parts.signatures.push_back(parseSignature(signatureOf(root), parts.graph));
    });
    return std::make_unique<GraphModel>(std::move(parts));
  }

 private:
  const FileSet& files_;
  std::string entry_;
  JsonDocument document_;
  bool hasNamedShards_ = false;
};

}  // namespace

std::unique_ptr<Importer> openGraphModel(const FileSet& files, const std::string& entry) {
  return std::make_unique<GraphModelImporter>(files, entry);
}

}  // namespace sigrun::tfjs
