// Splitting a kernel's work among threads.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/function_ref.h"

namespace sigrun::kernels {

/// While it lives, parallelFor() may use this many threads, the caller's included. The other threads are started on
/// first use and join in once they are up, so nothing ever waits for them.
class ThreadScope {
 public:
  explicit ThreadScope(int threads);
  ~ThreadScope();
  ThreadScope(const ThreadScope&) = delete;
  ThreadScope& operator=(const ThreadScope&) = delete;

 private:
  int previous_;
};

/// Starts the threads for a ThreadScope of this size ahead of need, and returns at once. Gives the number that can be
/// had: 1 in a module without threads.
int startThreads(int threads);

/// How many threads parallelFor() would use for work of this cost.
int laneCount(int64_t cost);

/// Calls `task(begin, end, lane)` on ranges that cover [0, count). `cost` is the whole work, in multiply-adds or what
/// takes as long: small work stays on this thread. No two tasks run at once with the same `lane` < laneCount(cost).
/// A task must not throw, allocate, copy a Tensor or call parallelFor(), and its results must not depend on the split.
void parallelFor(int64_t count, int64_t cost, FunctionRef<void(int64_t begin, int64_t end, int lane)> task);

}  // namespace sigrun::kernels
