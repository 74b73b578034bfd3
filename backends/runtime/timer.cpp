#include "timer.hpp"

#include <pthread.h>

#include <csignal>
#include <thread>

namespace triode::runtime {
namespace {

int generation = 1;
const int counts_generations = ::pthread_atfork(nullptr, nullptr, [] { ++generation; });

}  // namespace

void Timer::start() {
  wanted_ = true;
  if (running_in_ == generation || running_in_.exchange(generation) == generation) return;
  constexpr std::size_t stack_bytes = 256 << 10;
  pthread_attr_t attributes;
  ::pthread_attr_init(&attributes);
  ::pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  ::pthread_attr_setstacksize(&attributes, stack_bytes);
  // The thread inherits this mask, and so takes none of the host's signals.
  sigset_t all, before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread{};
  const auto body = [](void* self) -> void* { return static_cast<Timer*>(self)->run(), nullptr; };
  if (::pthread_create(&thread, &attributes, body, this) != 0) running_in_ = 0;
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  ::pthread_attr_destroy(&attributes);
}

// A start() that comes just as the thread leaves is noticed by one of the two.
void Timer::run() {
  do {
    do {
      std::this_thread::sleep_for(interval_);
      wanted_.exchange(false);
    } while (tick_());
    running_in_ = 0;
  } while (wanted_ && running_in_.exchange(generation) != generation);
}

}  // namespace triode::runtime
