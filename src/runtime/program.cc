#include "runtime/program.h"

#include <algorithm>
#include <unordered_map>

#include "ops/registry.h"

namespace sigrun {
namespace {

constexpr size_t kMostPlans = 8;
constexpr size_t kMostInputsToTakeFrom = 8;
/// After this many new shapes in a row, as from text or from a loop whose tensors grow, planning each does not pay.
constexpr int kMostMissesInARow = 3;

/// Marks the outputs that are read, and the read of each after which it can go.
void markUses(Listing& listing) {
  const auto markFirstSeen = [&](Instruction::Source source) {
    std::vector<bool>& isUsed = listing.instructions[source.position].instance.isOutputUsed;
    if (source.output >= isUsed.size()) isUsed.resize(source.output + 1);
    const bool isFirst = !isUsed[source.output];
    isUsed[source.output] = true;
    return isFirst;
  };
  for (const Instruction::Source result : listing.results) markFirstSeen(result);
  for (auto instruction = listing.instructions.rbegin(); instruction != listing.instructions.rend(); ++instruction) {
    const std::vector<Value>& values = instruction->instance.node->inputs;
    std::vector<bool>& isLastUse = instruction->instance.isLastUse;
    isLastUse.resize(values.size());
    // A value that is passed twice must not be taken before its other read. Loops and branches, which have many
    // inputs, take them in order. Of the other ops, only those with few inputs take any.
    const bool takesInOrder = !instruction->instance.bodies.empty();
    for (size_t index = values.size(); index-- > 0;) {
      const bool isLast = markFirstSeen(instruction->inputs[index]);
      isLastUse[index] =
          isLast && values[index].node->op != structural::kConstant &&
          (takesInOrder || (values.size() <= kMostInputsToTakeFrom && std::ranges::count(values, values[index]) == 1));
    }
  }
}

bool haveTypes(const std::vector<Tensor>& tensors, const std::vector<TensorType>& types) {
  return std::ranges::equal(tensors, types, {}, &Tensor::type);
}

}  // namespace

Program::Program(const Graph& graph, Session& session) : session_(session) {
  std::unordered_map<const Node*, int> positions;
  const auto sourcesOf = [&](const std::vector<Value>& values) {
    std::vector<Instruction::Source> sources;
    sources.reserve(values.size());
    for (const Value value : values) sources.push_back({positions.at(value.node), value.index});
    return sources;
  };
  listing_.instructions.reserve(graph.nodes.size());
  for (const auto& node : graph.nodes) {
    positions[node.get()] = static_cast<int>(listing_.instructions.size());
    Instruction& instruction = listing_.instructions.emplace_back();
    instruction.instance.node = node.get();
    instruction.instance.state = &session.state;
    instruction.definition = findOp(node->op);
    instruction.inputs = sourcesOf(node->inputs);
    for (const Graph& body : node->bodies)
      instruction.instance.bodies.push_back(std::make_unique<Program>(body, session));
  }
  for (const Node* parameter : graph.parameters) listing_.parameters.push_back(positions.at(parameter));
  listing_.results = sourcesOf(graph.results);
  markUses(listing_);
}

Plan& Program::planFor(const std::vector<Tensor>& arguments) {
  const auto cached =
      std::ranges::find_if(plans_, [&](const auto& plan) { return haveTypes(arguments, plan->argumentTypes); });
  if (cached != plans_.end()) {
    missesInARow_ = 0;
    std::rotate(plans_.begin(), cached, cached + 1);
    return *plans_.front();
  }

  const bool isRepeat = haveTypes(arguments, lastMiss_);
  lastMiss_.assign(arguments.begin(), arguments.end());
  if (missesInARow_ == kMostMissesInARow && !isRepeat) {
    if (!anyShapePlan_) anyShapePlan_ = makePlan(listing_, {});
    return *anyShapePlan_;
  }
  missesInARow_ = std::min(missesInARow_ + 1, kMostMissesInARow);
  if (plans_.size() == kMostPlans) plans_.pop_back();
  return **plans_.insert(plans_.begin(), makePlan(listing_, lastMiss_));
}

void Program::run(std::vector<Tensor>& arguments, std::vector<Tensor>& results) {
  Plan& plan = planFor(arguments);
  if (plan.arenaBytes > arena_.byteSize()) {
    arena_ = Buffer();  // First, so that the two are never in memory together.
    arena_ = Buffer(DataType::kUint8, plan.arenaBytes);
  }
  plan.run(session_, arena_.data(), arguments, results);
}

}  // namespace sigrun
