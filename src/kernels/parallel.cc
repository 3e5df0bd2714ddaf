#include "kernels/parallel.h"

#include <algorithm>
#include <atomic>

#include "kernels/thread_pool.h"

namespace sigrun::kernels {
namespace {

/// Work that takes about 8 microseconds, well above the cost of handing it to another thread.
constexpr int64_t kCostPerLane = 200'000;
/// More ranges than lanes even out threads that run at different speeds.
constexpr int64_t kRangesPerLane = 4;

int allowedThreads = 1;

struct Job {
  int64_t count;
  int64_t ranges;
  FunctionRef<void(int64_t, int64_t, int)> task;
  std::atomic<int32_t> nextRange = 0;
};

void runLane(void* context, size_t lane) {
  Job& job = *static_cast<Job*>(context);
  for (int64_t range = job.nextRange++; range < job.ranges; range = job.nextRange++) {
    job.task(job.count * range / job.ranges, job.count * (range + 1) / job.ranges, static_cast<int>(lane));
  }
}

}  // namespace

ThreadScope::ThreadScope(int threads) : previous_(allowedThreads) { allowedThreads = threads; }

ThreadScope::~ThreadScope() { allowedThreads = previous_; }

int laneCount(int64_t cost) { return static_cast<int>(std::clamp<int64_t>(cost / kCostPerLane, 1, allowedThreads)); }

void parallelFor(int64_t count, int64_t cost, FunctionRef<void(int64_t, int64_t, int)> task) {
  if (count <= 0) return;
  const int64_t lanes = std::min<int64_t>(laneCount(cost), count);
  pthreadpool_t pool = lanes > 1 ? threadPool(allowedThreads) : nullptr;
  if (pool == nullptr) return task(0, count, 0);
  Job job{count, std::min(count, lanes * kRangesPerLane), task};
  pthreadpool_parallelize_1d(pool, runLane, &job, lanes, 0);
}

pthreadpool_t poolFor(int64_t cost) { return laneCount(cost) > 1 ? threadPool(allowedThreads) : nullptr; }

}  // namespace sigrun::kernels
