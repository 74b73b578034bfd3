// The flag by which a caller stops or pauses the programs that its thread runs.

#include <atomic>

#include <triode/runtime.h>

#include "timer.hpp"

namespace {

constexpr int never = 0;
thread_local const int* watched = &never;
thread_local void (*serve_pause)() = nullptr;

std::atomic<int*> flag_to_set = nullptr;

/// A caller that makes one call after another should not have to start a thread for each.
bool set_flag() {
  constexpr int idle_ticks = 50;
  static int ticks_left = 0;
  if (int* flag = flag_to_set.exchange(nullptr)) {
    std::atomic_ref(*flag).fetch_or(TRIODE_PAUSE, std::memory_order_relaxed);
    ticks_left = idle_ticks;
  }
  return --ticks_left > 0;
}

constinit triode::runtime::Timer pause_timer(std::chrono::milliseconds(40), set_flag);

}  // namespace

void triode_set_interrupt(const int* flag) { watched = flag != nullptr ? flag : &never; }

const int* triode_interrupt() { return watched; }

void triode_set_pause(void (*serve)()) { serve_pause = serve; }

void triode_pause() {
  if (serve_pause != nullptr) serve_pause();
}

void triode_pause_soon(int* flag) {
  flag_to_set.store(flag, std::memory_order_release);
  pause_timer.start();
}
