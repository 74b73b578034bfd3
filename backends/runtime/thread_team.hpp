// A thread team: TBB workers that wait beside a calling thread for its next piece of work.
//
// A time loop shares out work every few microseconds, which is about what going through TBB's
// scheduler takes. So a worker that has done its share watches its own cache line for a moment
// before it goes back. The caller does any share that nobody has begun, so it never waits for a
// worker that is asleep, busy elsewhere, or lost in a fork.

#pragma once

#include <tbb/task_arena.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <vector>

namespace triode::runtime {

class ThreadTeam {
 public:
  using Task = void (*)(const void* closure, int share);

  explicit ThreadTeam(tbb::task_arena& arena);

  int size() const { return static_cast<int>(mailboxes_->size()) + 1; }

  /// Whether it has only just finished some work.
  bool is_warm() const;

  /// Runs the shares from 0 to `count`, at most size(), and returns when all are done. A share goes
  /// to the same thread each time if it can, which keeps its data in one core's cache.
  void run(int count, Task task, const void* closure);

 private:
  enum class State : std::uint8_t { idle, posted, running };

  struct alignas(128) Mailbox {
    std::atomic<State> state{State::idle};
    std::atomic<bool> has_worker{false};
    Task task = nullptr;
    const void* closure = nullptr;

    /// Does the share unless somebody else has begun it, and says whether it did.
    bool take(int share);
    void serve(int share);
  };

  tbb::task_arena& arena_;
  /// Shared, because a worker may outlast the thread that it serves.
  std::shared_ptr<std::vector<Mailbox>> mailboxes_;
  std::chrono::steady_clock::time_point finished_;
};

}  // namespace triode::runtime
