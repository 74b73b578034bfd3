#include "crew.hpp"

#include <chrono>
#include <thread>

namespace triode::runtime {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto patience = std::chrono::microseconds(300);
constexpr auto warmth = std::chrono::microseconds(2);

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

Crew::Crew(tbb::task_arena& arena)
    : arena_(arena), posts_(std::make_shared<std::vector<Post>>(arena.max_concurrency() - 1)) {}

bool Crew::Post::take(int share) {
  State expected = State::posted;
  if (state.load(std::memory_order_relaxed) != expected ||
      !state.compare_exchange_strong(expected, State::running, std::memory_order_acquire))
    return false;
  task(closure, share);
  state.store(State::idle, std::memory_order_release);
  return true;
}

// A share that is posted just as its worker leaves is noticed by one of the two.
void Crew::Post::man(int share) {
  do {
    // Set only once it has been idle for a while, since reading the clock takes time.
    Clock::time_point deadline = Clock::time_point::max();
    for (unsigned turns = 0;;) {
      if (take(share)) {
        turns = 0;
        deadline = Clock::time_point::max();
      } else if (spin(turns)) {
        if (Clock::now() > deadline) break;
        deadline = std::min(deadline, Clock::now() + patience);
      }
    }
    manned = false;
  } while (state == State::posted && !manned.exchange(true));
}

void Crew::run(int count, Task task, const void* closure) {
  std::vector<Post>& posts = *posts_;
  for (int share = 1; share < count; ++share) {
    Post& post = posts[share - 1];
    post.task = task;
    post.closure = closure;
    post.state = State::posted;
    if (!post.manned && !post.manned.exchange(true))
      arena_.enqueue([all = posts_, share] { (*all)[share - 1].man(share); });
  }
  task(closure, 0);
  for (int share = count - 1; share > 0; --share) posts[share - 1].take(share);
  for (int share = 1; share < count; ++share)
    for (unsigned turns = 0; posts[share - 1].state.load(std::memory_order_acquire) != State::idle;)
      spin(turns);
  finished_ = Clock::now();
}

bool Crew::is_warm() const { return Clock::now() - finished_ < warmth; }

}  // namespace triode::runtime
