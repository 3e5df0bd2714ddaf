// The IR that every file format is imported into. Ops have TensorFlow's names, inputs and attributes; the names of our
// own start with an underscore.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/constant.h"
#include "graph/attributes.h"

namespace sigrun {

struct Node;

/// One output of a node.
struct Value {
  Node* node = nullptr;
  int index = 0;

  bool operator==(const Value&) const = default;
};

/// A function: nodes in the order in which they run. That order alone sequences side effects, so there are no control
/// edges. A node uses only earlier nodes of the same graph.
struct Graph {
  /// The nodes that stand for the arguments. They are in `nodes` too.
  std::vector<Node*> parameters;
  std::vector<std::unique_ptr<Node>> nodes;
  std::vector<Value> results;

  Graph();
  Graph(Graph&& other) noexcept;
  Graph& operator=(Graph&& other) noexcept;
  ~Graph();

  /// Each of these appends a node and returns its first output.
  Value add(std::string_view op, std::string_view name, std::vector<Value> inputs, Attributes attrs = {});
  Value addParameter(std::string_view name);
  Value addConstant(ConstantPtr constant, std::string_view name = {});
  Value addConstant(Tensor tensor, std::string_view name = {});

  Graph clone() const;
};

/// The ops that give a graph its structure. Importers map each format's variants onto these.
namespace structural {
constexpr std::string_view kParameter = "_Parameter";
/// Its attribute "value" is the constant.
constexpr std::string_view kConstant = "Const";
/// Runs bodies[0] on its inputs.
constexpr std::string_view kCall = "PartitionedCall";
/// Runs bodies[0] if input 0 is true, else bodies[1], on the other inputs.
constexpr std::string_view kIf = "If";
/// Runs bodies[input 0], or the last if that is out of range, on the other inputs.
constexpr std::string_view kCase = "Case";
/// Replaces its inputs with the results of bodies[1] for as long as bodies[0] gives true.
constexpr std::string_view kWhile = "While";
}  // namespace structural

/// A node does not declare how many outputs it has: the op knows, and using one that it lacks is an error.
struct Node {
  std::string op;
  /// For messages and profiles. Not unique.
  std::string name;
  std::vector<Value> inputs;
  Attributes attrs;
  std::vector<Graph> bodies;
  /// The file asks for this node to run even if nothing uses its outputs. It matters only for an op that we lack,
  /// since the op tables say which of the others have side effects.
  bool isControlTarget = false;

  Value output(int index = 0) { return {this, index}; }
  /// Fails with `invalid-model` if there is no such input.
  Value input(int index) const;
};

/// The constant that `value` is, or nullptr.
ConstantPtr constantOf(Value value);

/// Writes `Conv2D node "name"`.
void appendTo(std::string& text, const Node& node);

}  // namespace sigrun
