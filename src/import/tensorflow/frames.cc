#include "import/tensorflow/frames.h"

#include "core/error.h"

namespace sigrun::tensorflow {
namespace {

void requireLoopShape(bool condition, const SourceNode& node) {
  requireSupported(condition, node.op, " node \"", node.name, "\" is not part of a loop as tf.while_loop builds it");
}

}  // namespace

Frames::Frames(const SourceGraph& graph, const NodeSet& scope, std::span<const SourceNode* const> nodes) {
  // By the Merge, or by the Enter if there is none.
  std::unordered_map<const SourceNode*, Exit> variables;
  const auto addVariable = [&](Frame::Variable variable) {
    const std::string name(variable.enter->attrs().text("frame_name"));
    Frame& frame = frames_[name];
    frame.name = name;
    const Exit position = {&frame, static_cast<int>(frame.variables.size())};
    variables[variable.enter] = position;
    if (variable.merge != nullptr) variables[variable.merge] = position;
    frame.variables.push_back(variable);
  };

  for (const SourceNode* node : nodes) {
    if (!isOpOrRefOp(node->op, "Merge")) continue;
    Frame::Variable variable = {.merge = node};
    for (const std::string& input : node->inputs) {
      const Endpoint source = graph.resolve(scope, input);
      if (source.isControl()) continue;
      if (isOpOrRefOp(source.node->op, "Enter")) variable.enter = source.node;
      if (isOpOrRefOp(source.node->op, "NextIteration")) variable.nextIteration = source.node;
    }
    if (variable.nextIteration == nullptr) continue;
    requireLoopShape(variable.enter != nullptr, *node);
    addVariable(variable);
  }
  for (const SourceNode* node : nodes) {
    if (isOpOrRefOp(node->op, "Enter") && !variables.contains(node)) addVariable({.enter = node});
  }

  for (const SourceNode* node : nodes) {
    if (!isOpOrRefOp(node->op, "Exit")) continue;
    const SourceNode& loopSwitch = *originOfInput(graph, scope, *node, 0).node;
    requireLoopShape(isOpOrRefOp(loopSwitch.op, "Switch"), *node);
    const auto variable = variables.find(originOfInput(graph, scope, loopSwitch, 0).node);
    const SourceNode* loopCond = originOfInput(graph, scope, loopSwitch, 1).node;
    requireLoopShape(variable != variables.end() && loopCond->op == "LoopCond", *node);
    Frame& frame = frames_[variable->second.frame->name];
    requireLoopShape(frame.loopCond == nullptr || frame.loopCond == loopCond, *node);
    frame.loopCond = loopCond;
    exits_[node] = variable->second;
  }
}

const Frames::Exit& Frames::exit(const SourceNode& node) const {
  const auto found = exits_.find(&node);
  requireLoopShape(found != exits_.end(), node);
  return found->second;
}

Endpoint originOfInput(const SourceGraph& graph, const NodeSet& scope, const SourceNode& node, int input) {
  // Real chains are a few nodes long. The bound ends cycles too.
  constexpr int kLongestChain = 64;
  const SourceNode* consumer = &node;
  for (int length = 0;; ++length, input = 0) {
    requireValidModel(input < consumer->inputs.size() && !consumer->inputs[input].starts_with('^'), consumer->op,
                      " node \"", consumer->name, "\" has too few inputs");
    const Endpoint source = graph.resolve(scope, consumer->inputs[input]);
    if (source.node->op != "Identity" || length == kLongestChain) return source;
    consumer = source.node;
  }
}

}  // namespace sigrun::tensorflow
