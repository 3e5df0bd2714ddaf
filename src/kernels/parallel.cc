#include "kernels/parallel.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>

#include "core/clock.h"
#include "core/deadline.h"
#include "kernels/thread_pool.h"

namespace sigrun::kernels {
namespace {

/// Work that takes about 8 microseconds, well above the cost of handing it to another thread.
constexpr int64_t kCostPerLane = 200'000;
/// More ranges than lanes even out threads that run at different speeds.
constexpr int64_t kRangesPerLane = 4;
/// Under a timeout, work is done in pieces of about this cost, some 20 ms on one thread, with a check before each.
constexpr int64_t kCostPerTimeoutCheck = 500'000'000;

int allowedThreads = 1;

/// On a busy machine a pool's threads are often not running, and every job waits for them, for whole time slices. After
/// a job that lost more than this, work stays on the calling thread for a multiple of the loss.
constexpr double kToleratedLossMs = 1;
constexpr double kPausePerLoss = 8;
double pausedUntilMs = 0;

struct Job {
  int64_t count;
  int64_t ranges;
  FunctionRef<void(int64_t, int64_t, int)> task;
  pthread_t caller = pthread_self();
  std::atomic<int32_t> nextRange = 0;
  int32_t callerRanges = 0;
  double callerDoneMs = 0;
};

void runLane(void* context, size_t lane) {
  Job& job = *static_cast<Job*>(context);
  int32_t done = 0;
  for (int64_t range = job.nextRange++; range < job.ranges; range = job.nextRange++, ++done) {
    job.task(job.count * range / job.ranges, job.count * (range + 1) / job.ranges, static_cast<int>(lane));
  }
  if (done > 0 && pthread_equal(pthread_self(), job.caller) != 0) {
    job.callerRanges += done;
    job.callerDoneMs = nowMs();
  }
}

void pauseIfSlowerThanAlone(const Job& job, double startMs) {
  if (job.callerRanges == 0) return;
  const double endMs = nowMs();
  const double aloneMs = (job.callerDoneMs - startMs) * static_cast<double>(job.ranges) / job.callerRanges;
  const double lossMs = endMs - startMs - aloneMs;
  if (lossMs > kToleratedLossMs) pausedUntilMs = endMs + kPausePerLoss * lossMs;
}

void shareAmongLanes(int64_t count, int64_t cost, FunctionRef<void(int64_t, int64_t, int)> task) {
  const int64_t lanes = std::min<int64_t>(laneCount(cost), count);
  pthreadpool_t pool = lanes > 1 ? threadPool(allowedThreads) : nullptr;
  const double startMs = pool != nullptr ? nowMs() : 0;
  if (pool == nullptr || startMs < pausedUntilMs) return task(0, count, 0);
  Job job{count, std::min(count, lanes * kRangesPerLane), task};
  pthreadpool_parallelize_1d(pool, runLane, &job, lanes, 0);
  pauseIfSlowerThanAlone(job, startMs);
}

}  // namespace

ThreadScope::ThreadScope(int threads) : previous_(allowedThreads) { allowedThreads = threads; }

ThreadScope::~ThreadScope() { allowedThreads = previous_; }

int laneCount(int64_t cost) { return static_cast<int>(std::clamp<int64_t>(cost / kCostPerLane, 1, allowedThreads)); }

void parallelFor(int64_t count, int64_t cost, FunctionRef<void(int64_t, int64_t, int)> task) {
  if (count <= 0) return;
  if (!TimeoutScope::isActive()) return shareAmongLanes(count, cost, task);
  const int64_t pieces = std::max<int64_t>(std::min(cost / kCostPerTimeoutCheck, count / allowedThreads), 1);
  for (int64_t piece = 0; piece < pieces; ++piece) {
    checkTimeoutAfter(cost / pieces);
    const int64_t first = count * piece / pieces;
    shareAmongLanes(count * (piece + 1) / pieces - first, cost / pieces,
                    [&](int64_t begin, int64_t end, int lane) { task(first + begin, first + end, lane); });
  }
}

}  // namespace sigrun::kernels
