#pragma once

#include <vector>

#include "graph/graph.h"
#include "import/tflite/node_writer.h"

namespace sigrun::tflite {

/// Writes a While node that steps along the first axis of float sequences, and stacks one value of each step.
/// Values of the outer graph enter the body only through the members of this class.
class SequenceLoop {
 public:
  /// A value that each step hands to the next.
  struct State {
    int position;
    /// In the body.
    Value previous;
  };

  /// `sequence` gives the number of steps.
  SequenceLoop(const NodeWriter& outer, Value sequence);

  /// Writes the body.
  const NodeWriter& step() const { return step_; }
  Value invariant(Value outerValue) { return addState(outerValue).previous; }
  /// The current element of a sequence.
  Value element(Value sequence);
  State addState(Value initial);
  void update(const State& state, Value next) { body_.results[state.position] = next; }

  /// Adds the loop to the outer graph, and returns the `stepOutput` of all steps.
  Value finish(Value stepOutput);
  /// After finish().
  Value last(const State& state) const { return loop_->output(state.position); }

 private:
  NodeWriter outer_;
  Graph body_;
  NodeWriter step_;
  std::vector<Value> initialValues_;
  Value length_;
  State counter_;
  Node* loop_ = nullptr;
};

}  // namespace sigrun::tflite
