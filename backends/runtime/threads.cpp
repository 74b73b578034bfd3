// Threads. All parallel work, BLAS included, runs in one TBB arena, so nothing fights over cores.

#include <tbb/blocked_range.h>
#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <map>
#include <mutex>
#include <utility>

#include <triode/runtime.h>

namespace {

/// Work that has been shared out is not shared again.
thread_local bool sharing = false;
/// Each calling thread makes its own choice.
thread_local int wanted = 0;
thread_local tbb::task_arena* current = nullptr;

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

tbb::task_arena& arena() {
  if (current == nullptr) current = &arena_of(wanted);
  return *current;
}

}  // namespace

void triode_set_threads(int threads) {
  if (std::exchange(wanted, threads) != threads) current = nullptr;
}

int triode_threads() { return sharing ? 1 : arena().max_concurrency(); }

void triode_parallel(triode_int count, int even, void (*body)(const void*, triode_int, triode_int),
                     const void* closure) {
  if (count <= 1 || triode_threads() == 1) {
    body(closure, 0, count);
    return;
  }
  const tbb::blocked_range<triode_int> all(0, count);
  const auto part = [&](const auto& range) {
    const bool before = std::exchange(sharing, true);
    body(closure, range.begin(), range.end());
    sharing = before;
  };
  arena().execute([&] {
    if (even != 0) {
      tbb::parallel_for(all, part, tbb::static_partitioner());
    } else {
      tbb::parallel_for(all, part, tbb::auto_partitioner());
    }
  });
}
