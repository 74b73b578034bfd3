// Threads. Maps and matrix products share a TBB arena, so they do not fight over cores.

#include <tbb/global_control.h>
#include <tbb/info.h>

#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include <triode/runtime.h>

#include "crew.hpp"

namespace {

using triode::runtime::Crew;

/// Work that has been shared out is not shared again.
thread_local bool sharing = false;
/// Each calling thread makes its own choice.
thread_local int wanted = 0;
thread_local std::optional<Crew> current;

/// Arenas are never destroyed, because a call on another thread may still be inside one.
tbb::task_arena& arena_of(int threads) {
  static std::mutex mutex;
  static auto& arenas = *new std::map<int, tbb::task_arena>;
  const std::lock_guard lock(mutex);
  const int cores = tbb::info::default_concurrency();
  const int count = threads > 0 ? threads : cores;
  // TBB would otherwise refuse, with a warning, to start more threads than there are cores.
  if (count > cores && (arenas.empty() || count > arenas.rbegin()->first)) {
    static tbb::global_control* allowance = nullptr;
    delete allowance;
    allowance = new tbb::global_control(tbb::global_control::max_allowed_parallelism, count);
  }
  return arenas.try_emplace(count, count).first->second;
}

Crew& crew() { return current ? *current : current.emplace(arena_of(wanted)); }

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

int triode_threads() { return sharing ? 1 : crew().size(); }

void triode_parallel(triode_int count, int even, void (*body)(const void*, triode_int, triode_int),
                     const void* closure) {
  if (count <= 1 || triode_threads() == 1) {
    body(closure, 0, count);
    return;
  }
  const auto shares = static_cast<int>(std::min<triode_int>(count, crew().size()));
  const Job job{body, closure, count, shares, even != 0};
  const auto task = [](const void* shared, int share) {
    sharing = true;
    static_cast<const Job*>(shared)->run(share);
    sharing = false;
  };
  crew().run(shares, task, &job);
}
