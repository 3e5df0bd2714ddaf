#include "import/tfjs/topology.h"

#include <algorithm>

#include "core/error.h"
#include "graph/proto.h"
#include "import/tensorflow/graph_def.h"
#include "ops/evaluate.h"

namespace sigrun::tfjs {
namespace {

using tensorflow::NodeAttributes;
using tensorflow::SourceNode;

DataType parseDataType(Json json) {
  if (!json.isText()) return proto::parseDataType(json.integer());
  // In the order of their numbers.
  static constexpr std::string_view kNames[] = {"INVALID",    "FLOAT",  "DOUBLE",    "INT32",   "UINT8",   "INT16",
                                                "INT8",       "STRING", "COMPLEX64", "INT64",   "BOOL",    "QINT8",
                                                "QUINT8",     "QINT32", "BFLOAT16",  "QINT16",  "QUINT16", "UINT16",
                                                "COMPLEX128", "HALF",   "RESOURCE",  "VARIANT", "UINT32",  "UINT64"};
  std::string_view name = json.text();
  if (name.starts_with("DT_")) name.remove_prefix(3);
  if (name.ends_with("_REF")) name.remove_suffix(4);
  const std::string_view* found = std::ranges::find(kNames, name);
  return found != std::end(kNames) ? proto::parseDataType(found - kNames) : DataType::kInvalid;
}

PartialShape parseShape(Json json) {
  if (!json.exists() || json["unknownRank"].flag()) return {};
  std::vector<int64_t> dims;
  for (const Json dim : json["dim"].items()) dims.push_back(std::max(dim["size"].integer(), PartialShape::kUnknown));
  return {std::move(dims)};
}

/// Base64, or from the first converters, an array of bytes.
std::string parseBytes(Json json) {
  std::string bytes(json.text());
  for (const Json byte : json.items()) bytes += static_cast<char>(byte.integer());
  if (!json.isText()) return bytes;
  // The op takes the URL-safe alphabet.
  std::ranges::replace(bytes, '+', '-');
  std::ranges::replace(bytes, '/', '_');
  try {
    ModelState state;
    return evaluate("DecodeBase64", {Tensor::scalar(std::move(bytes))}, {}, state).item<std::string>();
  } catch (const Error& error) {
    fail(ErrorCode::kInvalidModel, "a string attribute is corrupt: ", error.message());
  }
}

int64_t parseInteger(Json json) { return json.integer(); }
float parseNumber(Json json) { return static_cast<float>(json.number()); }
std::string parseText(Json json) { return std::string(json.text()); }
std::string parseName(Json json) { return parseText(json["name"]); }

template <typename T>
std::vector<T> parseEach(Json array, T (*parse)(Json)) {
  std::vector<T> values;
  for (const Json item : array.items()) values.push_back(parse(item));
  return values;
}

Attributes::Value parseList(Json list) {
  for (const auto& [kind, array] : list.members()) {
    if (array.items().empty()) continue;
    if (kind == "s") return parseEach(array, parseBytes);
    if (kind == "i") return parseEach(array, parseInteger);
    if (kind == "f") return parseEach(array, parseNumber);
    if (kind == "type") return parseEach(array, parseDataType);
    if (kind == "shape") return parseEach(array, parseShape);
  }
  return std::vector<int64_t>();
}

void addAttribute(NodeAttributes& attributes, std::string_view name, std::string_view kind, Json value) {
  const auto add = [&](Attributes::Value parsed) { tensorflow::addAttribute(attributes, name, std::move(parsed)); };
  if (kind == "s" && !name.starts_with('_')) add(parseBytes(value));
  if (kind == "i") add(value.integer());
  if (kind == "f") add(parseNumber(value));
  if (kind == "b") add(value.flag());
  if (kind == "type") add(parseDataType(value));
  if (kind == "shape") add(parseShape(value));
  if (kind == "func") tensorflow::addFunctionAttribute(attributes, name, {parseName(value)});
  if (kind != "list") return;
  std::vector<std::string> functions = parseEach(value["func"], parseName);
  functions.empty() ? add(parseList(value)) : tensorflow::addFunctionAttribute(attributes, name, std::move(functions));
}

SourceNode parseNode(Json json, const Weights& weights) {
  SourceNode node;
  node.name = json["name"].text();
  node.op = json["op"].text();
  node.inputs = parseEach(json["input"], parseText);
  NodeAttributes& attributes = node.editAttributes();
  for (const auto& [name, attr] : json["attr"].members()) {
    for (const auto& [kind, value] : attr.members()) addAttribute(attributes, name, kind, value);
  }
  if (node.op != structural::kConstant) return node;
  ConstantPtr weight = weights.find(node.name, attributes.values.type("dtype", DataType::kInvalid));
  // The converter leaves functions that nothing calls in the initialiser, without their weights.
  if (weight) attributes.values.setConstant("value", std::move(weight));
  return node;
}

tensorflow::SourceFunction parseFunction(Json json, const Weights& weights) {
  tensorflow::SourceFunction function;
  for (const Json argument : json["signature"]["inputArg"].items()) function.body.addArgument(parseName(argument));
  for (const Json node : json["nodeDef"].items()) function.body.add(parseNode(node, weights));
  function.resultNames = parseEach(json["signature"]["outputArg"], parseName);
  std::unordered_map<std::string, std::string> results;
  for (const auto& [name, tensor] : json["ret"].members()) results[std::string(name)] = tensor.text();
  for (const std::string& name : function.resultNames) function.results.push_back(results[name]);
  for (const auto& [name, node] : json["controlRet"].members())
    function.controlResults.push_back(concat("^", node.text()));
  return function;
}

}  // namespace

tensorflow::SourceGraph parseGraph(Json graphDef, const Weights& weights) {
  tensorflow::SourceGraph graph;
  graph.producer = graphDef["versions"]["producer"].integer();
  for (const Json node : graphDef["node"].items()) graph.top.add(parseNode(node, weights));
  for (const Json function : graphDef["library"]["function"].items()) {
    graph.addFunction(parseName(function["signature"]), parseFunction(function, weights));
  }
  return graph;
}

TensorInfo parseTensorInfo(std::string_view key, Json info) {
  const std::string name(info["name"].exists() ? info["name"].text() : key);
  if (key.ends_with(":0")) key.remove_suffix(2);
  return {std::string(key), name, computedType(parseDataType(info["dtype"])), parseShape(info["tensorShape"])};
}

}  // namespace sigrun::tfjs
