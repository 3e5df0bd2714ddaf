#include "graph/graph.h"

#include <unordered_map>

#include "core/error.h"

namespace sigrun {

Graph::Graph() = default;
Graph::Graph(Graph&& other) noexcept = default;
Graph& Graph::operator=(Graph&& other) noexcept = default;
Graph::~Graph() = default;

Value Graph::add(std::string_view op, std::string_view name, std::vector<Value> inputs, Attributes attrs) {
  nodes.push_back(std::make_unique<Node>(std::string(op), std::string(name), std::move(inputs), std::move(attrs)));
  return nodes.back()->output();
}

Value Graph::addParameter(std::string_view name) {
  const Value parameter = add(structural::kParameter, name, {});
  parameters.push_back(parameter.node);
  return parameter;
}

Value Graph::addConstant(ConstantPtr constant, std::string_view name) {
  const Value value = add(structural::kConstant, name, {});
  value.node->attrs.setConstant("value", std::move(constant));
  return value;
}

Value Graph::addConstant(Tensor tensor, std::string_view name) {
  return addConstant(makeConstant(std::move(tensor)), name);
}

Graph Graph::clone() const {
  Graph copy;
  std::unordered_map<const Node*, Node*> copies;
  const auto translate = [&](std::vector<Value> values) {
    for (Value& value : values) value.node = copies.at(value.node);
    return values;
  };
  for (const auto& node : nodes) {
    Node* twin = copy.add(node->op, node->name, translate(node->inputs), node->attrs).node;
    twin->isControlTarget = node->isControlTarget;
    for (const Graph& body : node->bodies) twin->bodies.push_back(body.clone());
    copies[node.get()] = twin;
  }
  for (const Node* parameter : parameters) copy.parameters.push_back(copies.at(parameter));
  copy.results = translate(results);
  return copy;
}

Value Node::input(int index) const {
  requireValidModel(index >= 0 && index < inputs.size(), *this, " has ", inputs.size(), " inputs, too few for its op");
  return inputs[index];
}

ConstantPtr constantOf(Value value) {
  return value.node->op == structural::kConstant && value.index == 0 ? value.node->attrs.constant("value") : nullptr;
}

void appendTo(std::string& text, const Node& node) { text += concat(node.op, " node \"", node.name, "\""); }

}  // namespace sigrun
