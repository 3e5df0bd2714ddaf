#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "core/function_ref.h"
#include "graph/graph.h"
#include "import/tensorflow/branches.h"
#include "import/tensorflow/frames.h"
#include "import/tensorflow/lowering.h"
#include "import/tensorflow/source_graph.h"

namespace sigrun::tensorflow {

/// Writes one IR graph: a signature, a function, or the condition or body of a TF1 loop. It goes depth first from the
/// results, so each node comes soon after its inputs, and nodes that nothing needs are never looked at.
class GraphWriter {
 public:
  struct Context {
    const SourceGraph& source;
    const NodeSet& scope;
    Expansion& expansion;
    int depth = 0;
    const Frames* frames = nullptr;
    /// Set in the body of a TF1 loop, where Switches on it only pass their input on.
    const SourceNode* loopCond = nullptr;
  };

  /// See extractGraph().
  static Graph writeScope(Context context, std::span<const Endpoint> feeds, std::span<const Endpoint> fetches);

 private:
  /// A tensor of the source graph, or a node's completion.
  struct Operand {
    Placed placed;
    /// Where its node was put.
    Placed anchor;
    Condition condition;
    bool isReference = false;
  };

  /// What became of a source node.
  struct Written {
    enum class State { kUnseen, kWaitingForInputs, kDone };

    State state = State::kUnseen;
    Placed anchor;
    Condition condition;
    Lowered lowered;
    /// Of a Switch: the guard of its outputs, but for the branch.
    std::optional<Guard> guard;
    /// The outputs that are parameters of the graph, whether the node runs or not.
    std::vector<std::pair<int, Operand>> fed;
  };

  explicit GraphWriter(const Context& context);

  void feed(Endpoint tensor, Value value, bool isReference = false);
  Graph finish(std::span<const Endpoint> fetches);

  void writeWithInputs(Endpoint target);
  bool isAvailable(Endpoint endpoint);
  std::vector<Endpoint> dependenciesOf(const SourceNode& node) const;
  void write(const SourceNode& node, std::span<const Endpoint> dependencies);
  Operand operandOf(Endpoint endpoint);
  Operand valueOf(Endpoint tensor);
  std::vector<Value> placeNode(const SourceNode& node, std::span<const Endpoint> dependencies,
                               FunctionRef<bool(size_t)> keepsReference);
  std::vector<Value> placeNode(const SourceNode& node, std::span<const Endpoint> dependencies);

  void writeSwitch(const SourceNode& node, std::span<const Endpoint> dependencies);
  void writeMerge(const SourceNode& node, std::span<const Endpoint> dependencies);
  void writeExit(const SourceNode& node, std::span<const Endpoint> dependencies);
  Graph writeLoopPart(const Frame& frame, const std::vector<bool>& isReference, bool isBody);
  Graph writeFunction(const std::string& name);

  Context context_;
  Graph graph_;
  Branches branches_;
  std::unordered_map<const SourceNode*, Written> written_;
  // About the dependencies of the node that was placed last. Kept here so that they are not allocated for each.
  std::vector<Placed> uses_;
  std::vector<bool> isReference_;
};

}  // namespace sigrun::tensorflow
