#include "import/tensorflow/branches.h"

#include <algorithm>

#include "core/error.h"

namespace sigrun::tensorflow {
namespace {

bool contains(std::span<const Guard> guards, const Guard& guard) {
  return std::ranges::find(guards, guard) != guards.end();
}

bool startsWith(std::span<const Guard> condition, const Condition& start) {
  return start.size() <= condition.size() && std::equal(start.begin(), start.end(), condition.begin());
}

/// The guard on the predicate of `like` among those from `first` on, or nullptr.
const Guard* findOnPredicate(const Condition& condition, size_t first, const Guard& like) {
  for (const Guard& guard : std::span(condition).subspan(first)) {
    if (guard.hasPredicateOf(like)) return &guard;
  }
  return nullptr;
}

/// How many guards all alternatives start with.
size_t sharedDepth(std::span<const Branches::Alternative> alternatives) {
  const Condition& first = alternatives[0].condition;
  size_t depth = first.size();
  for (const auto& alternative : alternatives) {
    depth = std::min<size_t>(depth, std::ranges::mismatch(first, alternative.condition).in1 - first.begin());
  }
  return depth;
}

/// A guard past `depth` whose predicate tells all the alternatives apart, or nullptr.
const Guard* findDecidingGuard(std::span<const Branches::Alternative> alternatives, size_t depth) {
  for (const Guard& candidate : std::span(alternatives[0].condition).subspan(depth)) {
    std::vector<bool> isTaken(std::max(candidate.caseCount, 2));
    const auto takesFreeBranch = [&](const Branches::Alternative& alternative) {
      const Guard* guard = findOnPredicate(alternative.condition, depth, candidate);
      if (guard == nullptr || isTaken[guard->branch]) return false;
      isTaken[guard->branch] = true;
      return true;
    };
    if (alternatives.size() == isTaken.size() && std::ranges::all_of(alternatives, takesFreeBranch)) return &candidate;
  }
  return nullptr;
}

Value addIndex(Region& region, size_t index) {
  return region.graph->addConstant(Tensor::scalar(static_cast<int32_t>(index)));
}

}  // namespace

void narrow(Condition& condition, const Condition& other) {
  if (startsWith(other, condition)) {
    condition = other;
    return;
  }
  for (const Guard& guard : other) {
    if (!contains(condition, guard)) condition.push_back(guard);
  }
}

Region& Branches::place(Condition condition, std::span<Placed> uses) {
  if (forks_.empty() && condition.empty()) return root_;
  std::vector<Use> needed;
  for (Placed& use : uses) needed.push_back({&use, condition});
  settle(std::move(needed), condition);
  Region& region = open(condition);
  for (Placed& use : uses) use = {&region, moveIn(use, region)};
  return region;
}

std::pair<Placed, Placed> Branches::merge(std::string_view name, std::span<Alternative> alternatives,
                                          std::span<Placed> controls, Condition& condition) {
  const size_t depth = sharedDepth(alternatives);
  const Guard* deciding = findDecidingGuard(alternatives, depth);
  if (deciding == nullptr) {
    // An alternative that is live whenever any other is will do.
    const auto always = std::ranges::find(alternatives, depth, [](const Alternative& a) { return a.condition.size(); });
    requireSupported(always != alternatives.end(), "Merge node \"", name, "\" does not join the branches of a Switch");
    condition = always->condition;
    std::vector<Placed> uses = {always->value, always->anchor};
    uses.insert(uses.end(), controls.begin(), controls.end());
    Region& region = place(condition, uses);
    return {uses[0], {&region, addIndex(region, always - alternatives.begin())}};
  }

  condition.clear();
  for (const Guard& guard : alternatives[0].condition) {
    const auto hasGuard = [&](const Alternative& alternative) { return contains(alternative.condition, guard); };
    const bool isShared = !guard.hasPredicateOf(*deciding) && std::ranges::all_of(alternatives, hasGuard);
    if (condition.size() < depth || isShared) condition.push_back(guard);
  }
  std::vector<Condition> branchConditions(alternatives.size(), condition);
  std::vector<Use> needed;
  for (size_t index = 0; index < alternatives.size(); ++index) {
    Alternative& alternative = alternatives[index];
    branchConditions[index].push_back(*findOnPredicate(alternative.condition, depth, *deciding));
    needed.push_back({&alternative.value, branchConditions[index]});
    needed.push_back({&alternative.anchor, branchConditions[index]});
  }
  for (Placed& control : controls) needed.push_back({&control, condition});
  settle(std::move(needed), branchConditions[0]);

  Fork& fork = *open(branchConditions[0]).fork;
  std::vector<Value> values(alternatives.size());
  std::vector<Value> indices(alternatives.size());
  for (size_t index = 0; index < alternatives.size(); ++index) {
    const int branch = branchConditions[index].back().branch;
    values[branch] = moveIn(alternatives[index].value, fork.branches[branch]);
    indices[branch] = addIndex(fork.branches[branch], index);
  }
  if (fork.node->name.empty()) fork.node->name = name;
  const Placed value = addResult(fork, values);
  return {value, addResult(fork, indices)};
}

Value Branches::result(Placed value, const Condition& condition, std::string_view name) {
  for (Condition otherwise; const Guard& guard : condition) {
    otherwise.push_back(guard);
    for (int branch = 0; branch < std::max(guard.caseCount, 2); ++branch) {
      if (branch == guard.branch) continue;
      otherwise.back().branch = branch;
      Graph& graph = *place(otherwise, {}).graph;
      expansion_.countNodes(3);
      const Value message =
          graph.addConstant(Tensor::scalar<std::string>("the tensor is in a branch that was not taken"));
      graph.add("Assert", name, {graph.addConstant(Tensor::scalar(false)), message});
    }
    otherwise.back() = guard;
  }
  place({}, {&value, 1});
  return value.value;
}

void Branches::finish() {
  while (!root_.openForks.empty()) close(*root_.openForks.back());
}

/// Closes the forks that must have run before the uses, and the selectors of `condition`, can be read.
void Branches::settle(std::vector<Use> uses, Condition& condition) {
  if (condition.size() > limits::kNesting) {
    fail(ErrorCode::kLimit, "conditionals are nested more than ", limits::kNesting, " deep");
  }
  for (size_t depth = 0; depth < condition.size(); ++depth) {
    uses.push_back({&condition[depth].selector, std::span(condition).first(depth)});
  }
  // Closing a fork for one use can shut another in.
  for (bool hasClosed = true; hasClosed;) {
    hasClosed = false;
    for (const Use& use : uses) hasClosed |= settle(use);
  }
}

bool Branches::settle(const Use& use) {
  Placed& placed = *use.placed;
  bool hasClosed = false;
  while (Fork* fork = placed.region->fork) {
    if (fork->open && startsWith(use.condition, placed.region->condition)) break;
    hasClosed = hasClosed || fork->open;
    close(*fork);
    placed = moveOut(placed);
  }
  const std::vector<Fork*>& openForks = placed.region->openForks;
  const auto producer = std::ranges::find(openForks, placed.value.node, &Fork::node);
  if (producer == openForks.end()) return hasClosed;
  close(**producer);
  return true;
}

Region& Branches::open(std::span<const Guard> condition) {
  if (condition.empty()) return root_;
  Region& parent = open(condition.first(condition.size() - 1));
  const Guard& guard = condition.back();
  for (Fork* fork : parent.openForks) {
    if (fork->branches[0].condition.back().hasPredicateOf(guard)) return fork->branches[guard.branch];
  }

  const int branchCount = std::max(guard.caseCount, 2);
  expansion_.countNodes(branchCount);
  Fork& fork = forks_.emplace_back();
  fork.parent = &parent;
  fork.open = std::make_unique<Node>();
  fork.node = fork.open.get();
  fork.node->op = guard.caseCount == 0 ? structural::kIf : structural::kCase;
  fork.node->inputs.push_back(moveIn(guard.selector, parent));
  fork.node->bodies.resize(branchCount);
  for (int branch = 0; branch < branchCount; ++branch) {
    fork.branches.push_back({&fork.node->bodies[branch], &fork, Condition(condition.begin(), condition.end())});
    fork.branches.back().condition.back().branch = branch;
  }
  parent.openForks.push_back(&fork);
  return fork.branches[guard.branch];
}

void Branches::close(Fork& fork) {
  if (!fork.open) return;
  for (Region& branch : fork.branches) {
    while (!branch.openForks.empty()) close(*branch.openForks.back());
  }
  std::erase(fork.parent->openForks, &fork);
  if (fork.node->name.empty()) fork.node->name = fork.branches[0].condition.back().predicate.node->name;
  fork.parent->graph->nodes.push_back(std::move(fork.open));
}

Placed Branches::moveOut(Placed inner) {
  Fork& fork = *inner.region->fork;
  if (inner.value.node == nullptr) return {fork.parent};
  const int next = static_cast<int>(inner.region->graph->results.size());
  const auto [crossing, isNew] = fork.crossings.try_emplace({inner.value.node, inner.value.index}, next);
  if (isNew) {
    std::vector<Value> values;
    values.reserve(fork.branches.size());
    for (Region& branch : fork.branches) values.push_back(&branch == inner.region ? inner.value : addIndex(branch, 0));
    addResult(fork, values);
  }
  return {fork.parent, fork.node->output(crossing->second)};
}

Value Branches::moveIn(Placed outer, Region& region) {
  if (outer.region == &region || outer.value.node == nullptr) return outer.value;
  Fork& fork = *region.fork;
  const Value value = moveIn(outer, *fork.parent);
  const int next = static_cast<int>(region.graph->parameters.size());
  const auto [crossing, isNew] = fork.crossings.try_emplace({value.node, value.index}, next);
  if (isNew) {
    expansion_.countNodes(static_cast<int64_t>(fork.branches.size()));
    fork.node->inputs.push_back(value);
    for (Region& branch : fork.branches) branch.graph->addParameter(value.node->name);
  }
  return region.graph->parameters[crossing->second]->output();
}

Placed Branches::addResult(Fork& fork, std::span<const Value> values) {
  expansion_.countNodes(static_cast<int64_t>(values.size()));
  for (size_t branch = 0; branch < values.size(); ++branch) fork.node->bodies[branch].results.push_back(values[branch]);
  return {fork.parent, fork.node->output(static_cast<int>(fork.node->bodies[0].results.size()) - 1)};
}

}  // namespace sigrun::tensorflow
