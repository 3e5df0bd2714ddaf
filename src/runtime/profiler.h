#pragma once

#include <unordered_map>
#include <vector>

#include "graph/graph.h"
#include "runtime/profile.h"

namespace sigrun {

/// Adds up the time of each node's runs, in the order in which they first ended.
class Profiler {
 public:
  struct Start {
    double timeMs;
    double recordedMs;
  };

  Start start() const;
  void finish(const Start& start, const Node& node, const TensorType& output, int64_t multiplyAdds);
  std::vector<StepProfile> takeSteps() { return std::move(steps_); }

 private:
  std::vector<StepProfile> steps_;
  std::unordered_map<const Node*, size_t> positions_;
  /// All time accounted for so far, which a loop subtracts to get its own.
  double recordedMs_ = 0;
};

}  // namespace sigrun
