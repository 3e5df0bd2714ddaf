// A TensorFlow graph as its file has it: nodes in any order that name their inputs, with control edges, cycles and a
// library of functions. SavedModels, GraphDefs and TF.js models are all read into this.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "graph/attributes.h"

namespace sigrun::tensorflow {

enum class Level { kTop, kFunction };

struct NodeAttributes {
  Attributes values;
  /// The attributes that name functions, each as a list of texts.
  Attributes functions;
  /// From "_output_shapes". Empty if the file does not say, and within functions.
  std::vector<PartialShape> outputShapes;
};

class SourceNode {
 public:
  std::string name;
  std::string op;
  /// "node", "node:1" or "^node"; in a function, "argument", "node:output:1" or "^node".
  std::vector<std::string> inputs;

  const NodeAttributes& attributes() const;
  const Attributes& attrs() const { return attributes().values; }
  NodeAttributes& editAttributes();
  /// Keeps a NodeDef to decode the attributes from on first use, since most nodes of a file are never reached.
  void deferAttributes(std::string_view nodeDef, Level level) {
    encoded_ = nodeDef;
    level_ = level;
  }
  /// Makes this a Const without inputs.
  void becomeConstant(Tensor value);

 private:
  mutable std::string encoded_;
  Level level_ = Level::kTop;
  mutable std::unique_ptr<NodeAttributes> attributes_;
};

/// An output of a node, or its completion.
struct Endpoint {
  static constexpr int kControl = -1;

  const SourceNode* node = nullptr;
  int index = 0;

  bool isControl() const { return index == kControl; }
  bool operator==(const Endpoint&) const = default;
};

/// Nodes that keep their addresses, and can be found by name.
class NamedNodes {
 public:
  /// Fails if the name is taken.
  void add(SourceNode node);
  /// nullptr if there is none.
  SourceNode* find(std::string_view name) const;

  auto begin() const { return nodes_.begin(); }
  auto end() const { return nodes_.end(); }
  size_t size() const { return nodes_.size(); }

 private:
  std::deque<SourceNode> nodes_;
  std::unordered_map<std::string_view, SourceNode*> byName_;
};

/// The top level of a file, or a function's body.
class NodeSet {
 public:
  void add(SourceNode node);
  void addArgument(std::string name);

  const NamedNodes& nodes() const { return nodes_; }
  const NamedNodes& arguments() const { return arguments_; }
  /// nullptr if there is none.
  const SourceNode* find(std::string_view name) const { return nodes_.find(name); }
  SourceNode* find(std::string_view name) { return nodes_.find(name); }
  /// Whether it has TF1 loops.
  bool hasFrames() const { return hasFrames_; }

 private:
  NamedNodes nodes_;
  NamedNodes arguments_;
  bool hasFrames_ = false;
};

struct SourceFunction {
  NodeSet body;
  std::vector<std::string> resultNames;
  /// What each result is, named like an input.
  std::vector<std::string> results;
  /// The nodes that must run, as "^node".
  std::vector<std::string> controlResults;
};

class SourceGraph {
 public:
  NodeSet top;
  /// The GraphDef version of the TensorFlow that wrote it.
  int64_t producer = 0;

  void addFunction(std::string name, SourceFunction function);
  /// Keeps a FunctionDef to decode on first use: a Keras 2 model has thousands that no signature calls.
  void deferFunction(std::string_view name, std::string_view functionDef);
  /// nullptr if there is none.
  const SourceFunction* findFunction(const std::string& name) const;

  /// What an input of a node in `scope` refers to.
  std::optional<Endpoint> tryResolve(const NodeSet& scope, std::string_view input) const;
  /// Fails with `invalid-model` if that is nothing.
  Endpoint resolve(const NodeSet& scope, std::string_view input) const;
  /// A tensor of the top level, "node" or "node:1". Fails with `not-found`.
  Endpoint findTensor(std::string_view name) const;

 private:
  struct LibraryEntry {
    std::string encoded;
    std::unique_ptr<SourceFunction> decoded;
  };

  mutable std::unordered_map<std::string, LibraryEntry> library_;
};

/// Whether `op` is `base` or its variant for reference variables, as "RefEnter" is for "Enter".
bool isOpOrRefOp(std::string_view op, std::string_view base);

/// Fails with `limit` if a graph may not have this many.
void requireNodeCount(int64_t count);

}  // namespace sigrun::tensorflow
