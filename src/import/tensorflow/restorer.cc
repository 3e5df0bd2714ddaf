#include "import/tensorflow/restorer.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "core/error.h"

namespace sigrun::tensorflow {
namespace {

Tensor constantStrings(const Node& restore, int input) {
  const ConstantPtr constant = constantOf(restore.input(input));
  requireValidModel(constant && constant->type().dtype() == DataType::kString, restore, " does not name its tensors");
  return constant->tensor();
}

}  // namespace

Restorer::Restorer(Graph restoreOp, FunctionRef<bool(const Node&)> isNeeded) {
  flatten(restoreOp, {});
  prune(isNeeded);
}

/// Moves the nodes of `graph` to graph_, with calls expanded, and returns its results.
std::vector<Value> Restorer::flatten(Graph& graph, const std::vector<Value>& arguments) {
  requireValidModel(arguments.size() == graph.parameters.size(), "the restore op calls a function with ",
                    arguments.size(), " arguments, not ", graph.parameters.size());
  std::unordered_map<const Node*, std::vector<Value>> replacements;
  for (size_t index = 0; index < arguments.size(); ++index) replacements[graph.parameters[index]] = {arguments[index]};
  const auto replace = [&](Value& value) {
    const auto found = replacements.find(value.node);
    if (found == replacements.end()) return;
    requireValidModel(value.index < found->second.size(), *value.node, " has no output ", value.index);
    value = found->second[value.index];
  };

  for (std::unique_ptr<Node>& node : graph.nodes) {
    std::ranges::for_each(node->inputs, replace);
    if (node->op == structural::kCall && node->bodies.size() == 1) {
      replacements[node.get()] = flatten(node->bodies[0], node->inputs);
    } else if (node->op == "RestoreV2") {
      replacements[node.get()] = addSavedTensors(*node);
    } else if (node->op != structural::kParameter) {
      graph_.nodes.push_back(std::move(node));
    }
  }
  std::ranges::for_each(graph.results, replace);
  return graph.results;
}

std::vector<Value> Restorer::addSavedTensors(const Node& restore) {
  const Tensor keys = constantStrings(restore, 1);
  const Tensor slices = constantStrings(restore, 2);
  requireValidModel(keys.size() == slices.size(), restore, " has ", slices.size(), " slices for ", keys.size(),
                    " tensors");
  std::vector<Value> outputs;
  for (const std::string& key : keys.values<std::string>()) {
    const std::string& slice = slices.data<std::string>()[outputs.size()];
    outputs.push_back(graph_.add(structural::kConstant, key, {}));
    savedTensors_.push_back({outputs.back().node, key, slice});
  }
  return outputs;
}

void Restorer::prune(FunctionRef<bool(const Node&)> isNeeded) {
  std::unordered_set<const Node*> kept;
  for (const std::unique_ptr<Node>& node : std::views::reverse(graph_.nodes)) {
    const bool restores = node->op == "AssignVariableOp"
                              ? node->input(0).node->op != "VarHandleOp" || isNeeded(*node->input(0).node)
                              : node->op.starts_with("LookupTableImport");
    if (restores) kept.insert(node.get());
    if (!kept.contains(node.get())) continue;
    if (node->op == "Restore" || node->op == "RestoreSlice") {
      fail(ErrorCode::kUnsupportedFormat,
           "the variables are in the checkpoint format from before TensorFlow 1.0. To export a current SavedModel, run "
           "in "
           "Python: tf.saved_model.save(m := tf.saved_model.load(folder), 'saved_model', m.signatures)");
    }
    for (const Value& input : node->inputs) kept.insert(input.node);
  }
  std::erase_if(savedTensors_, [&](const SavedTensor& saved) { return !kept.contains(saved.node); });
  std::erase_if(graph_.nodes, [&](const std::unique_ptr<Node>& node) { return !kept.contains(node.get()); });
}

std::vector<std::string> Restorer::neededShards(const Checkpoint& checkpoint) const {
  std::unordered_set<std::string> seenKeys;
  std::unordered_set<std::string> seenPaths;
  std::vector<std::string> paths;
  for (const SavedTensor& saved : savedTensors_) {
    if (!seenKeys.insert(saved.key).second) continue;
    for (const std::string& path : checkpoint.shardsOf(saved.key)) {
      if (seenPaths.insert(path).second) paths.push_back(path);
    }
  }
  return paths;
}

Graph Restorer::load(const Checkpoint& checkpoint) {
  for (const SavedTensor& saved : savedTensors_) {
    saved.node->attrs.setConstant("value", makeConstant(checkpoint.read(saved.key, saved.slice)));
  }
  return std::move(graph_);
}

}  // namespace sigrun::tensorflow
