// Ending work early, because its time is up or the host has cancelled it.
#pragma once

#include <cstdint>

namespace sigrun {

/// While it lives, checkTimeout() fails with `limit` once this many milliseconds have passed; 0 sets no deadline. Of
/// nested scopes, the earliest deadline counts.
class TimeoutScope {
 public:
  explicit TimeoutScope(double milliseconds);
  ~TimeoutScope() { current_ = previous_; }
  TimeoutScope(const TimeoutScope&) = delete;
  TimeoutScope& operator=(const TimeoutScope&) = delete;

  static bool isActive() { return current_ != nullptr; }
  static void failIfLate();

 private:
  static inline const TimeoutScope* current_ = nullptr;

  const TimeoutScope* previous_;
  double milliseconds_;
  double deadlineMs_ = 0;
};

/// The runtime calls this between steps. An op calls it from a loop that the size of its tensors does not bound, but
/// never from a task of parallelFor().
inline void checkTimeout() {
  if (TimeoutScope::isActive()) TimeoutScope::failIfLate();
}

/// For a loop whose rounds may be too short to read the clock in each. `work` is about the round's number of
/// operations.
void checkTimeoutAfter(int64_t work);

/// Lets the host end work early: wherever a deadline is checked, `isCancelled` is asked too.
void setCancellationCheck(bool (*isCancelled)());

}  // namespace sigrun
