#pragma once

#include <memory>
#include <set>
#include <string>
#include <unordered_set>

#include "core/deadline.h"
#include "core/memory_account.h"
#include "import/model_source.h"
#include "ops/model_state.h"
#include "runtime/profiler.h"

namespace sigrun {

/// What the functions of one model share.
struct Session {
  std::shared_ptr<MemoryAccount> memory;
  double timeoutMs = 0;
  int threads = 1;
  std::unique_ptr<ModelSource> source;
  ModelState state;
  /// The ops that the initialisers need and we lack, and the resources that were left unprepared for that.
  std::set<std::string> missingInitializerOps;
  std::unordered_set<const Object*> unpreparedResources;
  /// Set during a profiled call.
  Profiler* profiler = nullptr;
};

/// While it lives, work is held to the model's limits of memory and time.
class SessionScope {
 public:
  explicit SessionScope(const Session& session) : memory_(session.memory.get()), timeout_(session.timeoutMs) {}

 private:
  MemoryScope memory_;
  TimeoutScope timeout_;
};

}  // namespace sigrun
