#pragma once

#include <cstdint>
#include <unordered_map>

#include "core/function_ref.h"
#include "graph/graph.h"

namespace sigrun {

/// Bounds the writing of one function, in which each call gets a copy of its callee. Calls can multiply, so a large
/// function is first only measured, with each callee written once: one past the limit is refused without being built.
class Expansion {
 public:
  /// May call `write` twice.
  static Graph of(FunctionRef<Graph(Expansion&)> write);

  /// Fails with `limit` once the function has too many.
  void countNodes(int64_t added);

  /// The graph that `write` gives for `callee`, or while measuring, maybe an empty one.
  Graph body(const void* callee, FunctionRef<Graph()> write);

 private:
  int64_t nodeCount_ = 0;
  std::unordered_map<const void*, int64_t> calleeSizes_;
  bool isKnownToFit_ = false;
  bool hasSkipped_ = false;
};

}  // namespace sigrun
