#include "passes/rewriter.h"

#include <utility>

#include "core/deadline.h"

namespace sigrun::passes {

void Rewriter::sweep(Graph& graph, FunctionRef<void(Rewriter&, Node&)> rule) {
  Rewriter rewriter(graph);
  rewriter.outputs_.reserve(graph.nodes.size());
  for (const auto& node : graph.nodes) rewriter.countUses(node->inputs);
  rewriter.countUses(graph.results);

  // Removed nodes live on in here until the end, so that no new node takes the address of one.
  std::vector<std::unique_ptr<Node>> original = std::exchange(graph.nodes, {});
  graph.nodes.reserve(original.size());
  for (std::unique_ptr<Node>& node : original) {
    checkTimeout();
    rewriter.applyReplacements(node->inputs);
    rewriter.current_ = node.get();
    rewriter.isRemoved_ = false;
    rule(rewriter, *node);
    if (!rewriter.isRemoved_) graph.nodes.push_back(std::move(node));
  }
  rewriter.applyReplacements(graph.results);
}

Value Rewriter::add(std::string_view op, std::vector<Value> inputs, Attributes attrs) {
  countUses(inputs);
  return graph_.add(op, current_->name, std::move(inputs), std::move(attrs));
}

Value Rewriter::addConstant(ConstantPtr constant) { return graph_.addConstant(std::move(constant), current_->name); }

Value Rewriter::addConstant(Tensor tensor) { return addConstant(makeConstant(std::move(tensor))); }

void Rewriter::replaceWithBody(Graph body, const std::vector<Value>& arguments) {
  std::unordered_map<const Node*, Value> argumentOf;
  for (size_t index = 0; index < body.parameters.size(); ++index) argumentOf[body.parameters[index]] = arguments[index];
  const auto bind = [&](std::vector<Value>& values) {
    for (Value& value : values) {
      if (const auto argument = argumentOf.find(value.node); argument != argumentOf.end()) value = argument->second;
    }
  };
  for (std::unique_ptr<Node>& node : body.nodes) {
    if (node->op == structural::kParameter) continue;
    bind(node->inputs);
    countUses(node->inputs);
    graph_.nodes.push_back(std::move(node));
  }
  bind(body.results);
  for (int index = 0; index < body.results.size(); ++index) replace(current_->output(index), body.results[index]);
  isRemoved_ = true;
}

void Rewriter::replace(Value output, Value replacement) {
  outputAt(output).replacement = replacement;
  const int uses = useCount(output);
  outputAt(replacement).uses += uses;
}

int Rewriter::useCount(Value value) const {
  const auto found = outputs_.find(value.node);
  return found != outputs_.end() && value.index < found->second.size() ? found->second[value.index].uses : 0;
}

int Rewriter::usedOutputCount(const Node& node) const {
  const auto found = outputs_.find(&node);
  return found != outputs_.end() ? static_cast<int>(found->second.size()) : 0;
}

Rewriter::Output& Rewriter::outputAt(Value value) {
  std::vector<Output>& outputs = outputs_[value.node];
  if (value.index >= outputs.size()) outputs.resize(value.index + 1);
  return outputs[value.index];
}

void Rewriter::countUses(const std::vector<Value>& values) {
  for (const Value value : values) ++outputAt(value).uses;
}

void Rewriter::applyReplacements(std::vector<Value>& values) const {
  for (Value& value : values) {
    const Value replacement = outputs_.at(value.node)[value.index].replacement;
    if (replacement.node != nullptr) value = replacement;
  }
}

}  // namespace sigrun::passes
