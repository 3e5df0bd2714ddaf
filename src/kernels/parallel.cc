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
constexpr int64_t kMostRangesPerLane = 4;
constexpr int kMostLanes = 64;
/// Under a timeout, work is done in pieces of about this cost, some 20 ms on one thread, with a check before each.
constexpr int64_t kCostPerTimeoutCheck = 500'000'000;

int allowedThreads = 1;

/// On a busy machine a pool's threads are often not running, and every job waits for them. So the time that jobs save
/// or lose is added up, and once they are in debt, work stays on the calling thread for a multiple of it.
class Account {
 public:
  bool allowsThreads(double atMs) const { return atMs >= pausedUntilMs_; }

  void book(double savedMs, double atMs) {
    balanceMs_ = std::min(balanceMs_ + savedMs, kMostCreditMs);
    if (balanceMs_ == kMostCreditMs) toleratedDebtMs_ = kLeastToleratedDebtMs;
    if (balanceMs_ > -toleratedDebtMs_) return;
    // Each trial is longer, since the system takes a while to part two threads that woke on one core.
    toleratedDebtMs_ = std::min(2 * toleratedDebtMs_, kMostToleratedDebtMs);
    pausedUntilMs_ = atMs - kPausePerDebt * balanceMs_;
    balanceMs_ = 0;
  }

 private:
  static constexpr double kMostCreditMs = 10;
  static constexpr double kLeastToleratedDebtMs = 1;
  static constexpr double kMostToleratedDebtMs = 16;
  static constexpr double kPausePerDebt = 16;

  double balanceMs_ = 0;
  double toleratedDebtMs_ = kLeastToleratedDebtMs;
  double pausedUntilMs_ = 0;
};

Account account;

/// Each lane starts on its own share of the ranges, whose inputs it mostly wrote itself in the job before and still
/// has in its cache. Then it helps with the others' shares.
struct Job {
  struct alignas(64) Share {
    std::atomic<int32_t> taken = 0;
  };

  int64_t count;
  int lanes;
  int rangesPerLane;
  FunctionRef<void(int64_t, int64_t, int)> task;
  pthread_t caller = pthread_self();
  int callerRanges = 0;
  double callerDoneMs = 0;
  Share shares[kMostLanes];
};

void runLane(void* context, size_t lane) {
  Job& job = *static_cast<Job*>(context);
  const int ranges = job.lanes * job.rangesPerLane;
  int done = 0;
  for (int step = 0; step < job.lanes; ++step) {
    const int share = (static_cast<int>(lane) + step) % job.lanes;
    for (int taken = 0; (taken = job.shares[share].taken++) < job.rangesPerLane; ++done) {
      const int range = share * job.rangesPerLane + taken;
      const int64_t begin = job.count * range / ranges;
      job.task(begin, job.count * (range + 1) / ranges, static_cast<int>(lane));
    }
  }
  if (done > 0 && pthread_equal(pthread_self(), job.caller) != 0) {
    job.callerRanges += done;
    job.callerDoneMs = nowMs();
  }
}

/// A caller that got no range was not running, and then nothing was gained.
double estimateAloneMs(const Job& job, double startMs) {
  return job.callerRanges == 0 ? 0 : (job.callerDoneMs - startMs) * job.lanes * job.rangesPerLane / job.callerRanges;
}

void shareAmongLanes(int64_t count, int64_t cost, FunctionRef<void(int64_t, int64_t, int)> task) {
  const auto lanes = static_cast<int>(std::min<int64_t>(laneCount(cost), count));
  pthreadpool_t pool = lanes > 1 ? threadPool(allowedThreads) : nullptr;
  const double startMs = pool != nullptr ? nowMs() : 0;
  if (pool == nullptr || !account.allowsThreads(startMs)) return task(0, count, 0);
  const int64_t ranges = std::min({count / lanes, cost / lanes / kCostPerLane, kMostRangesPerLane});
  Job job{count, lanes, static_cast<int>(ranges), task};
  pthreadpool_parallelize_1d(pool, runLane, &job, lanes, 0);
  const double endMs = nowMs();
  account.book(estimateAloneMs(job, startMs) - (endMs - startMs), endMs);
}

}  // namespace

ThreadScope::ThreadScope(int threads) : previous_(allowedThreads) { allowedThreads = threads; }

ThreadScope::~ThreadScope() { allowedThreads = previous_; }

int laneCount(int64_t cost) {
  return static_cast<int>(std::clamp<int64_t>(cost / kCostPerLane, 1, std::min(allowedThreads, kMostLanes)));
}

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
