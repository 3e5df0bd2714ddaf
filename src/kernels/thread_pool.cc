// pthreadpool_create() blocks until its threads run. A worker takes tens of milliseconds to start, and in a browser
// cannot start at all while the page's thread blocks. So the threads are started ahead, and the pool is created only
// once all are waiting, with its pthread_create() redirected to hand them their routine.
#include "kernels/thread_pool.h"

#include <emscripten/threading.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <map>
#include <vector>

#include "kernels/parallel.h"

namespace sigrun::kernels {
namespace {

struct Recruit {
  enum State : uint32_t { kStarting, kWaiting, kAdopted };

  std::atomic<uint32_t> state = kStarting;
  pthread_t thread{};
  void* (*routine)(void*) = nullptr;
  void* argument = nullptr;
};

struct Team {
  std::vector<Recruit> recruits;
  bool isComplete = true;
  pthreadpool_t pool = nullptr;
};

Recruit* nextToAdopt = nullptr;

void* awaitAdoption(void* context) {
  Recruit& recruit = *static_cast<Recruit*>(context);
  recruit.state = Recruit::kWaiting;
  while (recruit.state == Recruit::kWaiting) emscripten_futex_wait(&recruit.state, Recruit::kWaiting, INFINITY);
  return recruit.routine(recruit.argument);
}

/// Teams last as long as the module, and all models that ask for the same size share one.
Team& teamOf(int threads) {
  static auto& teams = *new std::map<int, Team>();
  const auto [entry, isNew] = teams.try_emplace(threads);
  Team& team = entry->second;
  if (!isNew) return team;
  team.recruits = std::vector<Recruit>(threads - 1);
  team.isComplete = std::ranges::all_of(team.recruits, [](Recruit& recruit) {
    return pthread_create(&recruit.thread, nullptr, awaitAdoption, &recruit) == 0;
  });
  return team;
}

}  // namespace

int startThreads(int threads) { return threads > 1 && teamOf(threads).isComplete ? threads : 1; }

pthreadpool_t threadPool(int threads) {
  Team& team = teamOf(threads);
  const auto isWaiting = [](const Recruit& recruit) { return recruit.state == Recruit::kWaiting; };
  if (team.pool == nullptr && std::ranges::all_of(team.recruits, isWaiting)) {
    nextToAdopt = team.recruits.data();
    team.pool = pthreadpool_create(threads);
  }
  return team.pool;
}

extern "C" int sigrun_adopt_thread(pthread_t* thread, const pthread_attr_t* /*attributes*/, void* (*routine)(void*),
                                   void* argument) {
  Recruit& recruit = *nextToAdopt++;
  *thread = recruit.thread;
  recruit.routine = routine;
  recruit.argument = argument;
  recruit.state = Recruit::kAdopted;
  emscripten_futex_wake(&recruit.state, 1);
  return 0;
}

}  // namespace sigrun::kernels
