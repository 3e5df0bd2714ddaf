#include "graph/printer.h"

#include <unordered_map>

#include "core/text.h"

namespace sigrun {
namespace {

void printGraph(const Graph& graph, const std::string& indent, std::string& text) {
  std::unordered_map<const Node*, size_t> numbers;
  const auto list = [&](const std::vector<Value>& values) {
    std::string names;
    for (const Value& value : values) {
      names += concat(names.empty() ? "%" : ", %", numbers.at(value.node));
      if (value.index != 0) names += concat(":", value.index);
    }
    return names;
  };
  for (const auto& node : graph.nodes) {
    const size_t number = numbers.size();
    numbers[node.get()] = number;
    const ConstantPtr constant = constantOf(node->output());
    text += concat(indent, "%", number, " = ", node->op, "(", constant ? concat(constant->type()) : list(node->inputs),
                   ")\n");
    for (const Graph& body : node->bodies) printGraph(body, indent + "  ", text);
  }
  text += concat(indent, "return ", list(graph.results), "\n");
}

}  // namespace

std::string print(const Graph& graph) {
  std::string text;
  printGraph(graph, "", text);
  return text;
}

}  // namespace sigrun
