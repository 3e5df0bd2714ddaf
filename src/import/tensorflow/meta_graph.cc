#include "import/tensorflow/meta_graph.h"

#include <algorithm>
#include <map>

#include "core/error.h"
#include "graph/proto.h"
#include "import/tensorflow/graph_def.h"

namespace sigrun::tensorflow {
namespace {

using proto::bytesField;
using proto::Fields;
using proto::findField;

using MessageMap = std::map<std::string_view, std::string_view>;

std::string_view bytesIn(std::string_view message, uint32_t number) {
  return findField(message, bytesField(number)).bytes;
}

std::vector<std::string_view> repeatedIn(std::string_view message, uint32_t number) {
  std::vector<std::string_view> values;
  for (Fields field(message); field.next();) {
    if (field.label == bytesField(number)) values.push_back(field.bytes);
  }
  return values;
}

MessageMap mapIn(std::string_view message, uint32_t number) {
  MessageMap map;
  for (const std::string_view encoded : repeatedIn(message, number)) {
    const proto::MapEntry entry(encoded);
    map[entry.key] = entry.value;
  }
  return map;
}

std::vector<std::string> textsIn(std::string_view message, uint32_t number) {
  std::vector<std::string> texts;
  for (const std::string_view text : repeatedIn(message, number)) texts.emplace_back(text);
  return texts;
}

constexpr uint32_t kTensorInfoName = 1;

TensorInfo parseDenseTensorInfo(std::string key, std::string_view message) {
  constexpr uint32_t kDtype = proto::varintField(2);
  constexpr uint32_t kShape = bytesField(3);
  const proto::Field shape = findField(message, kShape);
  return {std::move(key), std::string(bytesIn(message, kTensorInfoName)),
          computedType(proto::parseDataType(findField(message, kDtype).integer)),
          shape.label == kShape ? proto::parseShape(shape.bytes) : PartialShape()};
}

/// A sparse or ragged tensor becomes one entry for each of its dense parts.
void addTensorInfo(std::vector<TensorInfo>& infos, std::string_view key, std::string_view message) {
  enum : uint32_t { kSparse = 4, kComposite = 5 };
  enum : uint32_t { kValues = 1, kIndices = 2, kDenseShape = 3 };
  constexpr uint32_t kComponents = 2;
  if (const std::string_view sparse = bytesIn(message, kSparse); !sparse.empty()) {
    infos.push_back({concat(key, ".indices"), std::string(bytesIn(sparse, kIndices)), DataType::kInt64});
    infos.push_back(
        {concat(key, ".values"), std::string(bytesIn(sparse, kValues)), parseDenseTensorInfo({}, message).dtype});
    infos.push_back({concat(key, ".dense_shape"), std::string(bytesIn(sparse, kDenseShape)), DataType::kInt64});
  } else if (const std::string_view composite = bytesIn(message, kComposite); !composite.empty()) {
    for (int index = 0; const std::string_view component : repeatedIn(composite, kComponents)) {
      infos.push_back(parseDenseTensorInfo(concat(key, ".", index++), component));
    }
  } else {
    infos.push_back(parseDenseTensorInfo(std::string(key), message));
  }
}

Signature parseSignature(std::string_view key, std::string_view message) {
  enum : uint32_t { kInputs = 1, kOutputs = 2, kMethodName = 3 };
  Signature signature = {std::string(key), std::string(bytesIn(message, kMethodName))};
  for (const auto& [name, info] : mapIn(message, kInputs)) addTensorInfo(signature.inputs, name, info);
  for (const auto& [name, info] : mapIn(message, kOutputs)) addTensorInfo(signature.outputs, name, info);
  return signature;
}

MetaGraph::Asset parseAsset(std::string_view message) {
  enum : uint32_t { kTensorInfo = 1, kFilename = 2 };
  return {std::string(bytesIn(bytesIn(message, kTensorInfo), kTensorInfoName)),
          std::string(bytesIn(message, kFilename))};
}

/// TF1 kept init ops and assets in collections. They count only where the newer fields are empty.
void readCollections(MetaGraph& meta, MessageMap collections) {
  enum : uint32_t { kNodeList = 1, kAnyList = 5 };
  constexpr uint32_t kListValues = 1;
  constexpr uint32_t kAnyValue = 2;
  for (const char* name : {"saved_model_main_op", "legacy_init_op", "table_initializer"}) {
    if (meta.initOps.empty()) meta.initOps = textsIn(bytesIn(collections[name], kNodeList), kListValues);
  }
  if (!meta.assets.empty()) return;
  for (const std::string_view any : repeatedIn(bytesIn(collections["saved_model_assets"], kAnyList), kListValues)) {
    meta.assets.push_back(parseAsset(bytesIn(any, kAnyValue)));
  }
}

MetaGraph parseMetaGraph(std::string_view message) {
  enum : uint32_t { kGraph = 2, kSaver = 3, kCollections = 4, kSignatures = 5, kAssets = 6, kObjectGraph = 7 };
  enum : uint32_t { kFilenameTensor = 1, kSaveTensor = 2, kRestoreOp = 3 };
  MetaGraph meta = {.graph = parseGraphDef(bytesIn(message, kGraph))};
  meta.hasObjectGraph = !bytesIn(message, kObjectGraph).empty();
  if (const std::string_view saver = bytesIn(message, kSaver); !saver.empty()) {
    meta.restoreOp = bytesIn(saver, kRestoreOp);
    for (const uint32_t number : {kFilenameTensor, kSaveTensor}) meta.saverTensors.emplace_back(bytesIn(saver, number));
  }
  for (const auto& [key, encoded] : mapIn(message, kSignatures)) {
    Signature signature = parseSignature(key, encoded);
    if (key == "__saved_model_init_op") {
      for (const TensorInfo& output : signature.outputs) meta.initOps.push_back(output.name);
    } else if (key != "__saved_model_train_op") {
      meta.signatures.push_back(std::move(signature));
    }
  }
  for (const std::string_view asset : repeatedIn(message, kAssets)) meta.assets.push_back(parseAsset(asset));
  readCollections(meta, mapIn(message, kCollections));
  return meta;
}

bool includesAll(const std::vector<std::string>& tags, const std::vector<std::string>& others) {
  return std::ranges::all_of(others,
                             [&](const std::string& tag) { return std::ranges::find(tags, tag) != tags.end(); });
}

}  // namespace

MetaGraph parseSavedModel(std::string_view file, const ImportOptions& options) {
  constexpr uint32_t kMetaGraphs = 2;
  constexpr uint32_t kMetaInfo = 1;
  constexpr uint32_t kTags = 4;
  const std::vector<std::string_view> messages = repeatedIn(file, kMetaGraphs);
  requireValidModel(!messages.empty(), "it holds no graph");
  std::vector<std::vector<std::string>> tagSets;
  tagSets.reserve(messages.size());
  for (const std::string_view message : messages) tagSets.push_back(textsIn(bytesIn(message, kMetaInfo), kTags));

  const std::vector<std::string> wanted =
      options.tags.value_or(tagSets.size() == 1 ? tagSets[0] : std::vector<std::string>{"serve"});
  for (size_t index = 0; index < messages.size(); ++index) {
    if (!includesAll(wanted, tagSets[index]) || !includesAll(tagSets[index], wanted)) continue;
    MetaGraph meta = parseMetaGraph(messages[index]);
    meta.tagSets = std::move(tagSets);
    return meta;
  }
  std::string choices;
  for (const auto& tags : tagSets) choices += concat(choices.empty() ? "" : " or ", tags);
  fail(ErrorCode::kNotFound, "no graph has the tags ", wanted, ". Set the option `tags` to ", choices);
}

}  // namespace sigrun::tensorflow
