#include "import/tensorflow/source_graph.h"

#include <algorithm>
#include <charconv>

#include "core/error.h"
#include "graph/graph.h"
#include "import/files.h"
#include "import/tensorflow/graph_def.h"
#include "import/tensorflow/op_outputs.h"

namespace sigrun::tensorflow {
namespace {

/// Takes a trailing ":3" off `name`. Without one, the index is 0.
int takeIndex(std::string_view& name) {
  const size_t colon = name.rfind(':');
  if (colon == std::string_view::npos) return 0;
  int index = 0;
  const char* end = name.data() + name.size();
  const auto parsed = std::from_chars(name.data() + colon + 1, end, index);
  if (parsed.ec != std::errc() || parsed.ptr != end || index < 0 || index >= limits::kNodeOutputs) return 0;
  name = name.substr(0, colon);
  return index;
}

/// A few of the graph's names, those that contain `wanted` first.
std::string suggestNames(const NodeSet& scope, std::string_view wanted) {
  constexpr size_t kShown = 12;
  wanted = wanted.substr(0, wanted.find(':'));

  std::vector<std::string> names;
  for (const bool isSimilar : {true, false}) {
    for (size_t fromEnd = scope.nodes().size(); const SourceNode& node : scope.nodes()) {
      const bool isAtAnEnd = fromEnd-- <= kShown / 2 || node.op == "Placeholder";
      const bool matches = node.name.find(wanted) != std::string::npos;
      if (names.size() < kShown && matches == isSimilar && (matches || isAtAnEnd)) names.push_back(node.name);
    }
  }
  return concat(names);
}

}  // namespace

const NodeAttributes& SourceNode::attributes() const {
  if (!attributes_) {
    try {
      attributes_ = std::make_unique<NodeAttributes>(parseNodeAttributes(encoded_, level_));
    } catch (Error& error) {
      error.addPlace(concat(op, " node \"", name, "\""));
      throw;
    }
    std::string().swap(encoded_);
  }
  return *attributes_;
}

NodeAttributes& SourceNode::editAttributes() {
  attributes();
  return *attributes_;
}

void SourceNode::becomeConstant(Tensor value) {
  op = structural::kConstant;
  inputs.clear();
  NodeAttributes& edited = editAttributes();
  edited = {};
  edited.values.setType("dtype", value.dtype()).setConstant("value", makeConstant(std::move(value)));
}

void requireNodeCount(int64_t count) {
  if (count > limits::kNodes) fail(ErrorCode::kLimit, "the graph has more than ", limits::kNodes, " nodes");
}

void NamedNodes::add(SourceNode node) {
  requireNodeCount(int64_t{1} + nodes_.size());
  SourceNode& added = nodes_.emplace_back(std::move(node));
  requireValidModel(byName_.try_emplace(added.name, &added).second, "two nodes are named \"", added.name, "\"");
}

SourceNode* NamedNodes::find(std::string_view name) const {
  const auto found = byName_.find(name);
  return found != byName_.end() ? found->second : nullptr;
}

void NodeSet::add(SourceNode node) {
  requireValidModel(!node.op.empty(), "node \"", node.name, "\" has no op");
  hasFrames_ = hasFrames_ || isOpOrRefOp(node.op, "Enter");
  nodes_.add(std::move(node));
}

void NodeSet::addArgument(std::string name) {
  SourceNode argument;
  argument.name = std::move(name);
  arguments_.add(std::move(argument));
}

void SourceGraph::addFunction(std::string name, SourceFunction function) {
  library_[std::move(name)].decoded = std::make_unique<SourceFunction>(std::move(function));
}

void SourceGraph::deferFunction(std::string_view name, std::string_view functionDef) {
  library_[std::string(name)].encoded = functionDef;
}

const SourceFunction* SourceGraph::findFunction(const std::string& name) const {
  const auto found = library_.find(name);
  if (found == library_.end()) return nullptr;
  LibraryEntry& entry = found->second;
  if (!entry.decoded) {
    blaming(concat("function \"", name, "\""),
            [&] { entry.decoded = std::make_unique<SourceFunction>(parseFunction(entry.encoded)); });
    std::string().swap(entry.encoded);
  }
  return entry.decoded.get();
}

std::optional<Endpoint> SourceGraph::tryResolve(const NodeSet& scope, std::string_view input) const {
  if (input.starts_with('^')) {
    const SourceNode* node = scope.find(input.substr(1));
    if (node == nullptr) node = scope.arguments().find(input.substr(1));
    return node != nullptr ? std::optional(Endpoint{node, Endpoint::kControl}) : std::nullopt;
  }
  int64_t index = takeIndex(input);
  const bool isInFunction = &scope != &top;
  const size_t colon = isInFunction ? input.find(':') : std::string_view::npos;
  if (isInFunction && colon == std::string_view::npos) {
    if (const SourceNode* argument = scope.arguments().find(input)) return Endpoint{argument, static_cast<int>(index)};
  }
  const SourceNode* node = scope.find(input.substr(0, colon));
  if (node == nullptr) return std::nullopt;
  if (colon != std::string_view::npos) {
    const std::string_view output = input.substr(colon + 1);
    if (const SourceFunction* callee = findFunction(node->op)) {
      index += std::ranges::find(callee->resultNames, output) - callee->resultNames.begin();
    } else {
      index += firstIndexOfOutput(*node, output);
    }
  }
  return index < limits::kNodeOutputs ? std::optional(Endpoint{node, static_cast<int>(index)}) : std::nullopt;
}

Endpoint SourceGraph::resolve(const NodeSet& scope, std::string_view input) const {
  const std::optional<Endpoint> endpoint = tryResolve(scope, input);
  requireValidModel(endpoint.has_value(), "the graph refers to \"", input, "\" and has no such node");
  return *endpoint;
}

Endpoint SourceGraph::findTensor(std::string_view name) const {
  const std::optional<Endpoint> endpoint = tryResolve(top, name);
  if (!endpoint || endpoint->isControl()) {
    fail(ErrorCode::kNotFound, "the graph has no tensor \"", name, "\". Among its ", top.nodes().size(), " nodes are ",
         suggestNames(top, name));
  }
  return *endpoint;
}

bool isOpOrRefOp(std::string_view op, std::string_view base) {
  return op == base || (op.starts_with("Ref") && op.substr(3) == base);
}

}  // namespace sigrun::tensorflow
