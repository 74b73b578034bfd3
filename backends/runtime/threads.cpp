// Threads. Maps and matrix products share a TBB arena, so they do not fight over cores.

#include <pthread.h>
#include <tbb/global_control.h>
#include <tbb/info.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include <triode/runtime.h>

#include "resources.hpp"
#include "thread_team.hpp"

namespace {

using triode::runtime::ThreadTeam;

/// Work that has been shared out is not shared again.
thread_local bool sharing = false;
/// Each calling thread makes its own choice.
thread_local std::optional<int> wanted;
thread_local std::optional<ThreadTeam> current;

std::mutex arenas_mutex;
/// They are never destroyed, because a call on another thread may still be inside one.
auto& arenas = *new std::map<int, tbb::task_arena>;

/// TBB's workers do not survive fork(), and one of them may have held a lock.
std::atomic<bool> has_workers = false;
bool has_lost_workers = false;

const int watches_forks =
    ::pthread_atfork([] { arenas_mutex.lock(); }, [] { arenas_mutex.unlock(); },
                     [] {
                       arenas_mutex.unlock();
                       has_lost_workers = has_workers;
                     });

int threads_in_environment() {
  for (const char* variable : {"TRIODE_THREADS", "OMP_NUM_THREADS"})
    if (const char* value = std::getenv(variable); value != nullptr && *value != '\0')
      return static_cast<int>(std::clamp(std::strtol(value, nullptr, 10), 0L, 4096L));
  return 0;
}

/// TBB ends the process if it cannot start a thread. Each maps a stack, and an arena for malloc.
int affordable(int threads) {
  constexpr double bytes_of_thread = 72 << 20;
  const double more = triode::runtime::address_space_left() / 4 / bytes_of_thread;
  const int started = arenas.empty() ? 1 : arenas.rbegin()->first;
  return static_cast<int>(std::min<double>(threads, started + more));
}

tbb::task_arena& arena_of(int threads) {
  const std::lock_guard lock(arenas_mutex);
  const int count = affordable(threads > 0 ? threads : triode_processors());
  // TBB would otherwise refuse, with a warning, to start more threads than there are cores.
  if (count > tbb::info::default_concurrency() &&
      (arenas.empty() || count > arenas.rbegin()->first)) {
    static tbb::global_control* allowance = nullptr;
    delete allowance;
    allowance = new tbb::global_control(tbb::global_control::max_allowed_parallelism, count);
  }
  return arenas.try_emplace(count, count).first->second;
}

ThreadTeam& team() {
  return current ? *current
                 : current.emplace(arena_of(wanted ? *wanted : threads_in_environment()));
}

struct Job {
  void (*body)(const void*, triode_int, triode_int);
  const void* closure;
  triode_int count;
  int shares;
  bool even;
  mutable std::atomic<triode_int> next{0};

  void run(int share) const {
    if (even) {
      const auto cut = [&](int k) { return count / shares * k + count % shares * k / shares; };
      body(closure, cut(share), cut(share + 1));
      return;
    }
    const triode_int step = count / (triode_int{32} * shares) + 1;
    for (triode_int begin = 0; (begin = next.fetch_add(step, std::memory_order_relaxed)) < count;)
      body(closure, begin, std::min(begin + step, count));
  }
};

}  // namespace

void triode_set_threads(int threads) {
  if (std::exchange(wanted, threads) != threads) current.reset();
}

int triode_is_warm() { return !sharing && current && current->is_warm(); }

int triode::runtime::most_threads_in_use() {
  const int own = triode_threads();
  const std::lock_guard lock(arenas_mutex);
  return arenas.empty() ? own : arenas.rbegin()->first;
}

int triode_threads() { return sharing || has_lost_workers ? 1 : team().size(); }

void triode_parallel(triode_int count, int even, void (*body)(const void*, triode_int, triode_int),
                     const void* closure) {
  if (count <= 1 || triode_threads() == 1) {
    body(closure, 0, count);
    return;
  }
  const auto shares = static_cast<int>(std::min<triode_int>(count, team().size()));
  const Job job{body, closure, count, shares, even != 0};
  const auto task = [](const void* shared, int share) {
    sharing = true;
    static_cast<const Job*>(shared)->run(share);
    sharing = false;
  };
  if (!has_workers.load(std::memory_order_relaxed)) has_workers = true;
  team().run(shares, task, &job);
}
