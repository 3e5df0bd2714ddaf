// A group grows for as long as only its own members have read its results. So it can run where its last member stood:
// all its inputs come before that place, and all its other readers after.
#include <algorithm>
#include <deque>
#include <unordered_map>

#include "ops/math/fused_elementwise.h"
#include "passes/passes.h"
#include "passes/rewriter.h"

namespace sigrun::passes {
namespace {

using ops::FusedElementwise;

/// More would make the blocks that the members share too short.
constexpr size_t kMaxMembers = 24;

struct Group {
  /// Each comes after those that it reads, and the last is the latest in the graph.
  std::vector<Node*> members;
  bool isOpen = true;
};

bool isFusable(const Node& node) {
  const ops::ElementwiseOp* definition = ops::findElementwiseOp(node.op);
  if (definition == nullptr || node.inputs.size() != definition->overloads.arity) return false;
  if (!node.attrs.flag("incompatible_shape_error", true)) return false;
  // Integers are left alone: they are mostly shape arithmetic, which a plan folds node by node.
  return node.attrs.type(node.op == "Cast" ? "DstT" : "T", DataType::kInvalid) == DataType::kFloat;
}

class Grouping {
 public:
  explicit Grouping(const Graph& graph) {
    for (const auto& node : graph.nodes) {
      Group* own = isFusable(*node) ? &groups_.emplace_back() : nullptr;
      for (const Value input : node->inputs) {
        Group* source = groupOf(*input.node);
        if (source == nullptr || source == own) continue;
        const bool fits = own != nullptr && own->members.size() + source->members.size() < kMaxMembers;
        if (fits && source->isOpen && input.index == 0) moveMembers(*source, *own);
        source->isOpen = false;
      }
      if (own == nullptr) continue;
      own->members.push_back(node.get());
      groupOf_[node.get()] = own;
    }
  }

  Group* groupOf(const Node& node) const {
    const auto found = groupOf_.find(&node);
    return found != groupOf_.end() ? found->second : nullptr;
  }

 private:
  void moveMembers(Group& from, Group& to) {
    for (Node* member : std::exchange(from.members, {})) {
      to.members.push_back(member);
      groupOf_[member] = &to;
    }
  }

  std::deque<Group> groups_;
  std::unordered_map<const Node*, Group*> groupOf_;
};

void replaceWithFusedNode(Rewriter& rewriter, const std::vector<Node*>& members) {
  // The inputs from outside, then the members' results.
  std::vector<Value> values;
  for (const Node* member : members) {
    for (const Value input : member->inputs) {
      const bool isInside = input.index == 0 && std::ranges::count(members, input.node) != 0;
      if (!isInside && std::ranges::count(values, input) == 0) values.push_back(input);
    }
  }
  std::vector<Value> inputs = values;
  for (Node* member : members) values.push_back(member->output());

  const auto fused = std::make_shared<FusedElementwise>();
  fused->inputCount = static_cast<int>(inputs.size());
  std::vector<int> readsInside(values.size());
  for (const Node* member : members) {
    fused->members.push_back({ops::findElementwiseOp(member->op), member->name, member->attrs});
    for (const Value input : member->inputs) {
      const int argument = static_cast<int>(std::ranges::find(values, input) - values.begin());
      fused->members.back().arguments.push_back(argument);
      ++readsInside[argument];
    }
  }
  for (int index = fused->inputCount; index < values.size(); ++index) {
    if (rewriter.useCount(values[index]) > readsInside[index]) fused->outputs.push_back(index);
  }

  Attributes attrs;
  attrs.setObject(FusedElementwise::kAttribute, fused);
  Node* node = rewriter.add(FusedElementwise::kOp, std::move(inputs), std::move(attrs)).node;
  for (int index = 0; index < fused->outputs.size(); ++index) {
    rewriter.replace(values[fused->outputs[index]], node->output(index));
  }
}

}  // namespace

void fuseElementwise(Graph& graph) {
  const Grouping grouping(graph);
  Rewriter::sweep(graph, [&](Rewriter& rewriter, Node& node) {
    const Group* group = grouping.groupOf(node);
    if (group != nullptr && group->members.size() > 1 && group->members.back() == &node) {
      replaceWithFusedNode(rewriter, group->members);
    }
  });
}

}  // namespace sigrun::passes
