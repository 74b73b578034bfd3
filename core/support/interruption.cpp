#include <triode/support/interruption.hpp>

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <thread>
#include <utility>

namespace triode {
namespace {

constexpr std::chrono::milliseconds check_interval{20};

thread_local std::function<bool()>* stop_check = nullptr;
thread_local std::chrono::steady_clock::time_point next_check;

/// Atomics and naps rather than a lock, because a child must be able to reset them.
std::atomic<int> guarded_threads = 0;
std::atomic<int> waiting_forks = 0;
thread_local int guard_depth = 0;

void nap() { std::this_thread::sleep_for(std::chrono::microseconds(200)); }

void enter_guarded() {
  while (++guarded_threads, waiting_forks > 0) {
    --guarded_threads;
    while (waiting_forks > 0) nap();
  }
}

void before_fork() {
  ++waiting_forks;
  if (guard_depth > 0) --guarded_threads;
  while (guarded_threads > 0) nap();
}

void after_fork_in_parent() {
  if (guard_depth > 0) ++guarded_threads;
  --waiting_forks;
}

void after_fork_in_child() {
  guarded_threads = guard_depth > 0 ? 1 : 0;
  waiting_forks = 0;
}

const int fork_handlers = ::pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);

}  // namespace

InterruptionCheck::InterruptionCheck(std::function<bool()> should_stop)
    : should_stop_(std::move(should_stop)), outer_(std::exchange(stop_check, &should_stop_)) {}

InterruptionCheck::~InterruptionCheck() { stop_check = outer_; }

bool InterruptionCheck::is_installed() { return stop_check != nullptr; }

void interruption_point() {
  const bool is_due = stop_check != nullptr && std::chrono::steady_clock::now() >= next_check;
  if (!is_due && waiting_forks.load(std::memory_order_relaxed) == 0) return;
  const ForksAllowed pause;
  if (!is_due) return;
  if ((*stop_check)()) throw Interrupted();
  next_check = std::chrono::steady_clock::now() + check_interval;
}

ForkGuard::ForkGuard() {
  if (guard_depth++ == 0) enter_guarded();
}

ForkGuard::~ForkGuard() {
  if (--guard_depth == 0) --guarded_threads;
}

ForksAllowed::ForksAllowed() : lifted_(std::exchange(guard_depth, 0)) {
  if (lifted_ > 0) --guarded_threads;
}

ForksAllowed::~ForksAllowed() {
  if (lifted_ > 0) enter_guarded();
  guard_depth = lifted_;
}

}  // namespace triode
