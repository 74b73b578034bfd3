#include "thread_team.hpp"

#include <chrono>
#include <thread>

namespace triode::runtime {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto spin_time = std::chrono::microseconds(300);
constexpr auto warm_time = std::chrono::microseconds(2);

/// One turn of a busy wait. Returns true now and then, having let another thread have the core.
bool spin(unsigned& turns) {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
  if (++turns % 1024 != 0) return false;
  std::this_thread::yield();
  return true;
}

}  // namespace

ThreadTeam::ThreadTeam(tbb::task_arena& arena)
    : arena_(arena),
      mailboxes_(std::make_shared<std::vector<Mailbox>>(arena.max_concurrency() - 1)) {}

bool ThreadTeam::Mailbox::take(int share) {
  State expected = State::posted;
  if (state.load(std::memory_order_relaxed) != expected ||
      !state.compare_exchange_strong(expected, State::running, std::memory_order_acquire))
    return false;
  task(closure, share);
  state.store(State::idle, std::memory_order_release);
  return true;
}

// A share that is posted just as its worker leaves is noticed by one of the two.
void ThreadTeam::Mailbox::serve(int share) {
  do {
    // Set only once it has been idle for a while, since reading the clock takes time.
    Clock::time_point deadline = Clock::time_point::max();
    for (unsigned turns = 0;;) {
      if (take(share)) {
        turns = 0;
        deadline = Clock::time_point::max();
      } else if (spin(turns)) {
        if (Clock::now() > deadline) break;
        deadline = std::min(deadline, Clock::now() + spin_time);
      }
    }
    has_worker = false;
  } while (state == State::posted && !has_worker.exchange(true));
}

void ThreadTeam::run(int count, Task task, const void* closure) {
  std::vector<Mailbox>& mailboxes = *mailboxes_;
  for (int share = 1; share < count; ++share) {
    Mailbox& mailbox = mailboxes[share - 1];
    mailbox.task = task;
    mailbox.closure = closure;
    mailbox.state = State::posted;
    if (!mailbox.has_worker && !mailbox.has_worker.exchange(true))
      arena_.enqueue([all = mailboxes_, share] { (*all)[share - 1].serve(share); });
  }
  task(closure, 0);
  for (int share = count - 1; share > 0; --share) mailboxes[share - 1].take(share);
  for (int share = 1; share < count; ++share)
    for (unsigned turns = 0;
         mailboxes[share - 1].state.load(std::memory_order_acquire) != State::idle;)
      spin(turns);
  finished_ = Clock::now();
}

bool ThreadTeam::is_warm() const { return Clock::now() - finished_ < warm_time; }

}  // namespace triode::runtime
