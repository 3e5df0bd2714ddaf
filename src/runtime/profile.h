#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace sigrun {

struct StepProfile {
  std::string name;
  std::string op;
  /// The type of the first output in the last run, as "float32[1, 10]".
  std::string output;
  /// More than 1 inside a loop.
  int64_t runs = 0;
  /// Over all runs. A loop or a branch does not count the steps inside it.
  double milliseconds = 0;
  int64_t multiplyAdds = 0;
};

/// One call, step by step.
struct Profile {
  std::vector<StepProfile> steps;
  double milliseconds = 0;
  uint64_t arenaBytes = 0;
  /// All buffers of the model, weights and arena included, after the call and at their most during it.
  uint64_t modelBytes = 0;
  uint64_t peakBytes = 0;
  /// What one thread can do in this engine at best, as measured.
  double peakMultiplyAddsPerSecond = 0;
};

}  // namespace sigrun
