// A timer, whose thread exists only while it has something to do.

#pragma once

#include <atomic>
#include <chrono>

namespace triode::runtime {

/// It must never be destroyed.
class Timer {
 public:
  /// `tick` returns whether it wants to be called again.
  constexpr Timer(std::chrono::milliseconds interval, bool (*tick)())
      : interval_(interval), tick_(tick) {}

  /// Makes sure of one more tick, unless the process can start no thread.
  void start();

 private:
  void run();

  std::chrono::milliseconds interval_;
  bool (*tick_)();
  std::atomic<bool> wanted_ = false;
  /// The generation of the process that its thread runs in, or 0. A child of fork() has no thread.
  std::atomic<int> running_in_ = 0;
};

}  // namespace triode::runtime
