// Finds TF1's loops. Each variable of one is a cycle:
//
//   Enter -> Merge -> Switch -> (body) -> NextIteration -> Merge
//                     Switch -> Exit
//
// and all its Switches take the same LoopCond. Values that do not change come in by an Enter without a Merge.
#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "import/tensorflow/source_graph.h"

namespace sigrun::tensorflow {

struct Frame {
  struct Variable {
    const SourceNode* enter = nullptr;
    /// These two are nullptr for a value that does not change.
    const SourceNode* merge = nullptr;
    const SourceNode* nextIteration = nullptr;
  };

  std::string name;
  const SourceNode* loopCond = nullptr;
  /// Those that change come first.
  std::vector<Variable> variables;
};

/// The loops that some tensors depend on, each with only the variables that those need.
class Frames {
 public:
  struct Exit {
    const Frame* frame = nullptr;
    int variable = 0;
  };

  Frames() = default;
  /// `nodes` are all that the tensors depend on.
  Frames(const SourceGraph& graph, const NodeSet& scope, std::span<const SourceNode* const> nodes);

  /// Which variable of which loop an Exit node gives.
  const Exit& exit(const SourceNode& node) const;

 private:
  std::unordered_map<std::string, Frame> frames_;
  std::unordered_map<const SourceNode*, Exit> exits_;
};

/// The tensor that a node's input copies, through any number of Identity nodes.
Endpoint originOfInput(const SourceGraph& graph, const NodeSet& scope, const SourceNode& node, int input);

}  // namespace sigrun::tensorflow
