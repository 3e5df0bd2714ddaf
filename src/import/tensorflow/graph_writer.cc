#include "import/tensorflow/graph_writer.h"

#include <algorithm>

#include "core/error.h"
#include "import/tensorflow/extract.h"

namespace sigrun::tensorflow {
namespace {

/// An op that runs functions.
struct FunctionalOp {
  std::string_view op;
  std::string_view structuralOp;
  /// The attributes that name the bodies.
  std::initializer_list<const char*> bodies;
};

const FunctionalOp* findFunctionalOp(std::string_view op) {
  static const FunctionalOp kOps[] = {
      {"PartitionedCall", structural::kCall, {"f"}},
      {"If", structural::kIf, {"then_branch", "else_branch"}},
      {"Case", structural::kCase, {"branches"}},
      {"While", structural::kWhile, {"cond", "body"}},
  };
  if (op.starts_with("Stateless")) op.remove_prefix(std::string_view("Stateless").size());
  if (op.starts_with("Stateful")) op.remove_prefix(std::string_view("Stateful").size());
  const FunctionalOp* found = std::ranges::find(kOps, op, &FunctionalOp::op);
  return found != std::end(kOps) ? found : nullptr;
}

std::string describe(const SourceNode& node) { return concat(node.op, " node \"", node.name, "\""); }

}  // namespace

GraphWriter::GraphWriter(const Context& context) : context_(context), branches_(graph_, context.expansion) {
  if (++context_.depth > limits::kNesting) {
    fail(ErrorCode::kLimit, "functions and loops are recursive, or nested more than ", limits::kNesting, " deep");
  }
  context_.expansion.countNodes(1);
}

Graph GraphWriter::writeScope(Context context, std::span<const Endpoint> feeds, std::span<const Endpoint> fetches) {
  Frames frames;
  if (context.scope.hasFrames()) {
    frames = Frames(context.source, context.scope, reachedNodes(context.source, context.scope, feeds, fetches));
  }
  context.frames = &frames;
  GraphWriter writer(context);
  for (const Endpoint& tensor : feeds) writer.feed(tensor, writer.graph_.addParameter(tensor.node->name));
  return writer.finish(fetches);
}

void GraphWriter::feed(Endpoint tensor, Value value, bool isReference) {
  context_.expansion.countNodes(1);
  Region* root = &branches_.root();
  written_[tensor.node].fed.emplace_back(tensor.index, Operand{{root, value}, {root}, {}, isReference});
}

Graph GraphWriter::finish(std::span<const Endpoint> fetches) {
  for (const Endpoint& fetch : fetches) writeWithInputs(fetch);
  for (const Endpoint& fetch : fetches) {
    // For a control endpoint, this marks its node.
    const Operand result = valueOf(fetch);
    if (!fetch.isControl())
      graph_.results.push_back(branches_.result(result.placed, result.condition, fetch.node->name));
  }
  branches_.finish();
  return std::move(graph_);
}

void GraphWriter::writeWithInputs(Endpoint target) {
  struct Visit {
    const SourceNode* node;
    std::vector<Endpoint> dependencies;
    size_t next = 0;
  };
  std::vector<Visit> path;
  const auto visit = [&](Endpoint endpoint) {
    if (isAvailable(endpoint)) return;
    Written::State& state = written_[endpoint.node].state;
    if (state != Written::State::kUnseen)
      fail(ErrorCode::kInvalidModel, describe(*endpoint.node), " depends on itself");
    state = Written::State::kWaitingForInputs;
    path.push_back({endpoint.node, dependenciesOf(*endpoint.node)});
  };
  visit(target);
  while (!path.empty()) {
    Visit& last = path.back();
    if (last.next < last.dependencies.size()) {
      visit(last.dependencies[last.next++]);
    } else {
      write(*last.node, last.dependencies);
      written_[last.node].state = Written::State::kDone;
      path.pop_back();
    }
  }
}

bool GraphWriter::isAvailable(Endpoint endpoint) {
  const Written& written = written_[endpoint.node];
  return written.state == Written::State::kDone || std::ranges::any_of(written.fed, [&](const auto& output) {
           return endpoint.isControl() || output.first == endpoint.index;
         });
}

std::vector<Endpoint> GraphWriter::dependenciesOf(const SourceNode& node) const {
  std::vector<Endpoint> dependencies;
  const auto addInputsOf = [&](const SourceNode& consumer) {
    // Inputs count too, since many calls of one node with a huge list of them would take as long as many nodes.
    context_.expansion.countNodes(1 + static_cast<int64_t>(consumer.inputs.size() / 8));
    for (const std::string& input : consumer.inputs)
      dependencies.push_back(context_.source.resolve(context_.scope, input));
  };
  if (isOpOrRefOp(node.op, "Exit")) {
    // The first Exit that is reached writes the loop, and the loop's condition stands for it from then on.
    const Frame& frame = *context_.frames->exit(node).frame;
    const auto loop = written_.find(frame.loopCond);
    if (loop != written_.end() && loop->second.state == Written::State::kDone) return {};
    for (const Frame::Variable& variable : frame.variables) addInputsOf(*variable.enter);
  } else if (isOpOrRefOp(node.op, "Enter")) {
    fail(ErrorCode::kInvalidModel, "a tensor that depends on ", describe(node), " is used outside its loop");
  } else {
    dependencies.reserve(node.inputs.size());
    addInputsOf(node);
  }
  return dependencies;
}

void GraphWriter::write(const SourceNode& node, std::span<const Endpoint> dependencies) {
  if (isOpOrRefOp(node.op, "Switch") || node.op == "_SwitchN") return writeSwitch(node, dependencies);
  if (isOpOrRefOp(node.op, "Merge")) return writeMerge(node, dependencies);
  if (isOpOrRefOp(node.op, "Exit")) return writeExit(node, dependencies);

  std::vector<Value> inputs = placeNode(node, dependencies);
  Written& written = written_[&node];
  Graph& graph = *written.anchor.region->graph;
  const FunctionalOp* functional = findFunctionalOp(node.op);
  if (functional == nullptr && context_.source.findFunction(node.op) == nullptr) {
    written.lowered = lower(graph, node, std::move(inputs));
    if (node.op == "RefIdentity") written.lowered.isReference = isReference_[0];
    return;
  }
  Node* call = graph.add(functional ? functional->structuralOp : structural::kCall, node.name, std::move(inputs)).node;
  written.lowered.node = call;
  if (functional == nullptr) return call->bodies.push_back(writeFunction(node.op));
  for (const char* attr : functional->bodies) {
    for (const std::string& name : node.attributes().functions.texts(attr)) call->bodies.push_back(writeFunction(name));
  }
}

GraphWriter::Operand GraphWriter::operandOf(Endpoint endpoint) {
  const Written& written = written_[endpoint.node];
  const int index = endpoint.index;
  for (const auto& [fedIndex, operand] : written.fed) {
    if (fedIndex == index) return operand;
  }
  if (written.state != Written::State::kDone) return {{&branches_.root()}, {&branches_.root()}};

  const Lowered& lowered = written.lowered;
  Operand operand = {written.anchor, written.anchor, written.condition};
  if (endpoint.isControl()) {
    if (lowered.node != nullptr) lowered.node->isControlTarget = true;
    return operand;
  }
  const int outputCount =
      written.guard ? std::max(written.guard->caseCount, 2) : static_cast<int>(lowered.outputs.size());
  if (outputCount != 0 ? index >= outputCount : lowered.node == nullptr) {
    fail(ErrorCode::kInvalidModel, describe(*endpoint.node), " has no output ", index);
  }
  operand.isReference = lowered.isReference;
  operand.placed.value = outputCount == 0 ? lowered.node->output(index) : lowered.outputs[written.guard ? 0 : index];
  if (written.guard) {
    operand.condition.push_back(*written.guard);
    // A Switch has its output for false first, and an If its body for true.
    operand.condition.back().branch = written.guard->caseCount == 0 ? 1 - index : index;
  }
  return operand;
}

/// Like operandOf(), but reads a TF1 variable as it is now.
GraphWriter::Operand GraphWriter::valueOf(Endpoint tensor) {
  Operand operand = operandOf(tensor);
  if (!operand.isReference) return operand;
  Placed uses[] = {operand.placed, operand.anchor};
  Region& region = branches_.place(operand.condition, uses);
  return {
      {&region, region.graph->add("ReadVariableOp", tensor.node->name, {uses[0].value})}, {&region}, operand.condition};
}

/// Finds the region for `node`, records it, and returns the node's inputs there. TF1 variables among them are read,
/// except where `keepsReference` says so for that input.
std::vector<Value> GraphWriter::placeNode(const SourceNode& node, std::span<const Endpoint> dependencies,
                                          FunctionRef<bool(size_t)> keepsReference) {
  Written& written = written_[&node];
  uses_.clear();
  isReference_.clear();
  for (const Endpoint& dependency : dependencies) {
    const Operand operand = operandOf(dependency);
    narrow(written.condition, operand.condition);
    uses_.push_back(operand.placed);
    uses_.push_back(operand.anchor);
    isReference_.push_back(operand.isReference);
  }
  Region& region = branches_.place(written.condition, uses_);
  written.anchor = {&region};

  std::vector<Value> inputs;
  inputs.reserve(dependencies.size());
  for (size_t index = 0; index < dependencies.size(); ++index) {
    if (dependencies[index].isControl()) continue;
    inputs.push_back(uses_[2 * index].value);
    if (isReference_[index] && !keepsReference(inputs.size() - 1)) {
      inputs.back() = region.graph->add("ReadVariableOp", dependencies[index].node->name, {inputs.back()});
    }
  }
  return inputs;
}

std::vector<Value> GraphWriter::placeNode(const SourceNode& node, std::span<const Endpoint> dependencies) {
  const bool wantsVariable = takesReference(node.op);
  std::vector<Value> inputs = placeNode(node, dependencies, [&](size_t input) { return input == 0 && wantsVariable; });
  // RefSwitch and its like only pass on what they get.
  if (wantsVariable && !node.op.starts_with("Ref") && !inputs.empty() && !isReference_[0]) {
    fail(ErrorCode::kUnsupportedOp, describe(node),
         " needs a variable itself, and not one that is fed or that a loop carries");
  }
  return inputs;
}

void GraphWriter::writeSwitch(const SourceNode& node, std::span<const Endpoint> dependencies) {
  const Endpoint predicate = originOfInput(context_.source, context_.scope, node, 1);
  const std::vector<Value> inputs = placeNode(node, dependencies);
  if (inputs.size() != 2 || dependencies[0].isControl()) {
    fail(ErrorCode::kInvalidModel, describe(node), " does not have 2 inputs");
  }
  Written& written = written_[&node];
  written.lowered.outputs = {inputs[0], inputs[0]};
  written.lowered.isReference = takesReference(node.op) && isReference_[0];
  if (predicate.node == context_.loopCond) return;

  const int64_t caseCount = node.op == "_SwitchN" ? node.attrs().integer("num_outs") : 0;
  requireValidModel(caseCount >= 0 && caseCount < limits::kNodeOutputs, "a Switch cannot have ", caseCount, " outputs");
  if (caseCount == 1) return;
  written.guard = {predicate, {written.anchor.region, inputs[1]}, static_cast<int>(caseCount)};
}

void GraphWriter::writeMerge(const SourceNode& node, std::span<const Endpoint> dependencies) {
  std::vector<Branches::Alternative> alternatives;
  std::vector<Placed> controls;
  for (const Endpoint& dependency : dependencies) {
    Operand operand = valueOf(dependency);
    if (dependency.isControl()) {
      controls.push_back(operand.anchor);
    } else {
      alternatives.push_back({operand.placed, operand.anchor, std::move(operand.condition)});
    }
  }
  requireValidModel(!alternatives.empty(), "Merge node \"", node.name, "\" has no inputs");
  Written& written = written_[&node];
  const auto [value, index] = branches_.merge(node.name, alternatives, controls, written.condition);
  written.anchor = value;
  written.lowered.outputs = {value.value, index.value};
  if (value.value.node == index.value.node) written.lowered.node = value.value.node;
}

void GraphWriter::writeExit(const SourceNode& node, std::span<const Endpoint> dependencies) {
  const auto [frame, variableIndex] = context_.frames->exit(node);
  Written& loop = written_[frame->loopCond];
  if (loop.state != Written::State::kDone) {
    std::vector<Endpoint> entered;
    std::ranges::copy_if(dependencies, std::back_inserter(entered), [](Endpoint input) { return !input.isControl(); });
    requireValidModel(entered.size() == frame->variables.size(), "an Enter of loop \"", frame->name,
                      "\" lacks an input");
    std::vector<bool> isReference;
    for (const Frame::Variable& variable : frame->variables) {
      const bool isKept = variable.merge == nullptr && takesReference(variable.enter->op);
      isReference.push_back(isKept && operandOf(entered[isReference.size()]).isReference);
    }
    std::vector<Value> inputs =
        placeNode(*frame->loopCond, dependencies, [&](size_t input) -> bool { return isReference[input]; });
    loop.lowered.node = loop.anchor.region->graph->add(structural::kWhile, frame->name, std::move(inputs)).node;
    for (const bool isBody : {false, true})
      loop.lowered.node->bodies.push_back(writeLoopPart(*frame, isReference, isBody));
    loop.state = Written::State::kDone;
  }
  Written& written = written_[&node];
  written.anchor = loop.anchor;
  written.condition = loop.condition;
  written.lowered = {loop.lowered.node, {loop.lowered.node->output(variableIndex)}};
}

Graph GraphWriter::writeLoopPart(const Frame& frame, const std::vector<bool>& isReference, bool isBody) {
  Context context = context_;
  context.loopCond = isBody ? frame.loopCond : nullptr;
  GraphWriter writer(context);
  std::vector<Endpoint> fetches;
  for (const Frame::Variable& variable : frame.variables) {
    const Endpoint current = {variable.merge != nullptr ? variable.merge : variable.enter};
    writer.feed(current, writer.graph_.addParameter(current.node->name),
                isReference[&variable - frame.variables.data()]);
    if (variable.merge != nullptr) fetches.push_back({variable.nextIteration});
  }
  const Endpoint goesOn = {frame.loopCond};
  if (!isBody) return writer.finish({&goesOn, 1});

  writer.feed(goesOn, writer.graph_.addConstant(Tensor::scalar(true)));
  Graph body = writer.finish(fetches);
  for (Node* unchanged : std::span(body.parameters).subspan(fetches.size())) {
    body.results.push_back(unchanged->output());
  }
  return body;
}

Graph GraphWriter::writeFunction(const std::string& name) {
  const SourceFunction* function = context_.source.findFunction(name);
  requireValidModel(function != nullptr, "the graph calls the function \"", name, "\", which is not in its library");
  std::vector<Endpoint> feeds;
  for (const SourceNode& argument : function->body.arguments()) feeds.push_back({&argument});
  std::vector<Endpoint> fetches;
  for (const auto* names : {&function->results, &function->controlResults}) {
    for (const std::string& result : *names) fetches.push_back(context_.source.resolve(function->body, result));
  }
  return context_.expansion.body(function, [&] {
    return writeScope({context_.source, function->body, context_.expansion, context_.depth}, feeds, fetches);
  });
}

}  // namespace sigrun::tensorflow
