#include "import/tensorflow/graph_def.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/error.h"
#include "graph/graph.h"
#include "graph/proto.h"
#include "import/files.h"

namespace sigrun::tensorflow {
namespace {

using proto::bytesField;
using proto::Fields;
using proto::varintField;

constexpr std::string_view kOutputShapes = "_output_shapes";

/// NodeDef, OpDef, ArgDef and NameAttrList all start with a name.
std::string_view nameIn(std::string_view message) { return proto::findField(message, bytesField(1)).bytes; }

/// The field numbers that AttrValue shares with its ListValue.
enum AttrField : uint32_t { kList = 1, kText, kInteger, kNumber, kFlag, kType, kShape, kTensor };

template <typename T>
std::vector<T>& listOf(Attributes::Value& value) {
  if (!std::holds_alternative<std::vector<T>>(value)) value = std::vector<T>();
  return std::get<std::vector<T>>(value);
}

void addListAttribute(NodeAttributes& attributes, std::string_view name, std::string_view listValue) {
  constexpr uint32_t kFunctions = 9;
  Attributes::Value list = std::vector<int64_t>();
  std::vector<std::string> functions;
  for (Fields field(listValue); field.next();) {
    switch (field.number()) {
      case kText: listOf<std::string>(list).emplace_back(field.bytes); break;
      case kInteger:
      case kFlag: field.forEachVarint([&](int64_t value) { listOf<int64_t>(list).push_back(value); }); break;
      case kNumber:
        for (size_t offset = 0; offset + sizeof(float) <= field.bytes.size(); offset += sizeof(float)) {
          std::memcpy(&listOf<float>(list).emplace_back(), field.bytes.data() + offset, sizeof(float));
        }
        break;
      case kType:
        field.forEachVarint([&](int64_t value) { listOf<DataType>(list).push_back(proto::parseDataType(value)); });
        break;
      case kShape: listOf<PartialShape>(list).push_back(proto::parseShape(field.bytes)); break;
      case kFunctions: functions.emplace_back(nameIn(field.bytes)); break;
      default: break;
    }
  }
  if (functions.empty()) {
    addAttribute(attributes, name, std::move(list));
  } else {
    addFunctionAttribute(attributes, name, std::move(functions));
  }
}

void addEncodedAttribute(NodeAttributes& attributes, std::string_view name, std::string_view attrValue) {
  constexpr uint32_t kFunction = 10;
  for (Fields field(attrValue); field.next();) {
    switch (field.label) {
      case bytesField(kList): return addListAttribute(attributes, name, field.bytes);
      case bytesField(kText): return addAttribute(attributes, name, std::string(field.bytes));
      case varintField(kInteger): return addAttribute(attributes, name, field.integer);
      case proto::fixed32Field(kNumber):
        return addAttribute(attributes, name, std::bit_cast<float>(static_cast<uint32_t>(field.integer)));
      case varintField(kFlag): return addAttribute(attributes, name, field.integer != 0);
      case varintField(kType): return addAttribute(attributes, name, proto::parseDataType(field.integer));
      case bytesField(kShape): return addAttribute(attributes, name, proto::parseShape(field.bytes));
      case bytesField(kTensor): return addAttribute(attributes, name, makeConstant(proto::parseTensor(field.bytes)));
      case bytesField(kFunction): return addFunctionAttribute(attributes, name, {std::string(nameIn(field.bytes))});
      default: break;
    }
  }
}

SourceNode parseNode(std::string_view nodeDef, Level level) {
  constexpr uint32_t kName = bytesField(1);
  constexpr uint32_t kOp = bytesField(2);
  constexpr uint32_t kInput = bytesField(3);
  // Deferring costs a copy, which is not worth it for weights.
  constexpr size_t kWeightBytes = 1024;
  SourceNode node;
  for (Fields field(nodeDef); field.next();) {
    if (field.label == kName) node.name = field.bytes;
    if (field.label == kOp) node.op = field.bytes;
    if (field.label == kInput) node.inputs.emplace_back(field.bytes);
  }
  if (nodeDef.size() >= kWeightBytes && node.op == structural::kConstant) {
    blaming(concat("Const node \"", node.name, "\""),
            [&] { node.editAttributes() = parseNodeAttributes(nodeDef, level); });
  } else {
    node.deferAttributes(nodeDef, level);
  }
  return node;
}

constexpr uint32_t kGraphNode = bytesField(1);
constexpr uint32_t kFunctionSignature = bytesField(1);

void addGraphFields(SourceGraph& graph, std::string_view message) {
  constexpr uint32_t kLibrary = bytesField(2);
  constexpr uint32_t kVersions = bytesField(4);
  constexpr uint32_t kLibraryFunction = bytesField(1);
  constexpr uint32_t kProducer = varintField(1);
  for (Fields field(message); field.next();) {
    if (field.label == kGraphNode) graph.top.add(parseNode(field.bytes, Level::kTop));
    if (field.label == kVersions) graph.producer = proto::findField(field.bytes, kProducer).integer;
    if (field.label != kLibrary) continue;
    for (Fields function(field.bytes); function.next();) {
      if (function.label != kLibraryFunction) continue;
      graph.deferFunction(nameIn(proto::findField(function.bytes, kFunctionSignature).bytes), function.bytes);
    }
  }
}

/// Attributes are searched one by one, and no op has a tenth of this many.
void requireRoom(const Attributes& attrs) {
  constexpr size_t kMostAttributes = 256;
  if (attrs.entries().size() >= kMostAttributes) {
    fail(ErrorCode::kLimit, "it has more than ", kMostAttributes, " attributes");
  }
}

/// How many bytes the field that `bytes` start with takes, label and length included.
uint64_t encodedFieldSize(std::string_view bytes) {
  const size_t available = bytes.size();
  const uint64_t label = proto::takeVarint(bytes);
  const uint64_t value = proto::takeVarint(bytes);
  const bool hasLength = label == bytesField(label >> 3);
  return available - bytes.size() + (hasLength ? std::min<uint64_t>(value, INT64_MAX) : 0);
}

enum class LargeFields { kRead, kSkip };

/// Visits the encoded fields of a file that is one message, without holding all of it.
void forEachField(const FileSet& files, const std::string& path, LargeFields largeFields,
                  FunctionRef<void(std::string_view)> visit) {
  constexpr uint64_t kWindowBytes = 64 << 10;
  constexpr uint64_t kFieldHeaderBytes = 20;
  const uint64_t fileSize = requiredFileSize(files, path);
  // A field that the window cuts short starts the next, which is made large enough for it.
  for (uint64_t offset = 0, cutField = 0; offset < fileSize;) {
    const FileBytes window(files, path, offset, std::min(cutField + kWindowBytes, fileSize - offset));
    std::string_view rest = window.view();
    const bool isLast = offset + rest.size() == fileSize;
    cutField = 0;
    while (rest.size() >= (isLast ? 1 : kFieldHeaderBytes)) {
      const uint64_t size = encodedFieldSize(rest);
      requireValidModel(size <= fileSize - offset, "its protocol buffer is truncated or corrupt");
      if (size > rest.size()) {
        (largeFields == LargeFields::kRead ? cutField : offset) += size;
        break;
      }
      visit(rest.substr(0, size));
      rest.remove_prefix(size);
      offset += size;
    }
  }
}

/// Far quicker than parsing them, so that too many are refused at once.
int64_t countNodes(std::string_view graphFields) {
  int64_t count = 0;
  for (Fields field(graphFields); field.next();) count += field.label == kGraphNode ? 1 : 0;
  return count;
}

}  // namespace

SourceGraph parseGraphDef(std::string_view message) {
  requireNodeCount(countNodes(message));
  SourceGraph graph;
  addGraphFields(graph, message);
  return graph;
}

SourceGraph readGraphDef(const FileSet& files, const std::string& path) {
  int64_t nodes = 0;
  forEachField(files, path, LargeFields::kSkip,
               [&](std::string_view field) { requireNodeCount(nodes += countNodes(field)); });
  SourceGraph graph;
  forEachField(files, path, LargeFields::kRead, [&](std::string_view field) { addGraphFields(graph, field); });
  return graph;
}

SourceFunction parseFunction(std::string_view functionDef) {
  constexpr uint32_t kNode = bytesField(3);
  constexpr uint32_t kResult = bytesField(4);
  constexpr uint32_t kControlResult = bytesField(6);
  constexpr uint32_t kInputArgument = bytesField(2);
  constexpr uint32_t kOutputArgument = bytesField(3);
  SourceFunction function;
  std::unordered_map<std::string, std::string> results;
  for (Fields field(functionDef); field.next();) {
    if (field.label == kNode) function.body.add(parseNode(field.bytes, Level::kFunction));
    if (field.label == kControlResult)
      function.controlResults.push_back(concat("^", proto::MapEntry(field.bytes).value));
    if (field.label == kResult) {
      const proto::MapEntry entry(field.bytes);
      results[std::string(entry.key)] = entry.value;
    }
    if (field.label != kFunctionSignature) continue;
    for (Fields argument(field.bytes); argument.next();) {
      if (argument.label == kInputArgument) function.body.addArgument(std::string(nameIn(argument.bytes)));
      if (argument.label == kOutputArgument) function.resultNames.emplace_back(nameIn(argument.bytes));
    }
  }
  for (const std::string& name : function.resultNames) function.results.push_back(results[name]);
  return function;
}

NodeAttributes parseNodeAttributes(std::string_view nodeDef, Level level) {
  constexpr uint32_t kAttr = bytesField(5);
  NodeAttributes attributes;
  for (Fields field(nodeDef); field.next();) {
    if (field.label != kAttr) continue;
    const proto::MapEntry entry(field.bytes);
    const bool isHint = entry.key.starts_with('_');
    if (!isHint || (level == Level::kTop && entry.key == kOutputShapes))
      addEncodedAttribute(attributes, entry.key, entry.value);
  }
  return attributes;
}

void addAttribute(NodeAttributes& attributes, std::string_view name, Attributes::Value value) {
  requireRoom(attributes.values);
  if (!name.starts_with('_')) {
    attributes.values.set(name, std::move(value));
  } else if (auto* shapes = std::get_if<std::vector<PartialShape>>(&value); shapes && name == kOutputShapes) {
    attributes.outputShapes = std::move(*shapes);
  }
}

void addFunctionAttribute(NodeAttributes& attributes, std::string_view name, std::vector<std::string> functions) {
  requireRoom(attributes.functions);
  attributes.functions.setTexts(name, std::move(functions));
}

}  // namespace sigrun::tensorflow
