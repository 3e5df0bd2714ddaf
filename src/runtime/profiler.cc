#include "runtime/profiler.h"

#include "core/clock.h"
#include "core/text.h"

namespace sigrun {

Profiler::Start Profiler::start() const { return {nowMs(), recordedMs_}; }

void Profiler::finish(const Start& start, const Node& node, const TensorType& output, int64_t multiplyAdds) {
  const double ownMs = nowMs() - start.timeMs - (recordedMs_ - start.recordedMs);
  const auto [position, isNew] = positions_.try_emplace(&node, steps_.size());
  if (isNew) steps_.push_back({node.name, node.op});
  StepProfile& step = steps_[position->second];
  step.output = output.dtype() == DataType::kInvalid ? "" : concat(output);
  step.runs += 1;
  step.milliseconds += ownMs;
  step.multiplyAdds += multiplyAdds;
  // This bookkeeping is no step's time.
  recordedMs_ = start.recordedMs + nowMs() - start.timeMs;
}

}  // namespace sigrun
