// Compiling as a guest in a process that has signals to handle, and that may fork.
//
// Long work passes interruption points, at which it holds no lock and is initialising no static.
// Only there can the host stop it, and only there can another thread fork the process.

#pragma once

#include <functional>

namespace triode {

/// Unwinds work that the host has stopped. It is no std::exception, since nothing has failed.
struct Interrupted {};

/// While it lives, this thread asks `should_stop` at an interruption point every few milliseconds.
class InterruptionCheck {
 public:
  explicit InterruptionCheck(std::function<bool()> should_stop);
  InterruptionCheck(const InterruptionCheck&) = delete;
  InterruptionCheck& operator=(const InterruptionCheck&) = delete;
  ~InterruptionCheck();

  static bool is_installed();

 private:
  std::function<bool()> should_stop_;
  std::function<bool()>* outer_;
};

/// Throws Interrupted if the host asks for that.
void interruption_point();

/// While it lives, a fork() on another thread waits for this one to reach an interruption point.
/// A child then inherits no lock that nobody will release. Guards may be nested.
class ForkGuard {
 public:
  ForkGuard();
  ForkGuard(const ForkGuard&) = delete;
  ForkGuard& operator=(const ForkGuard&) = delete;
  ~ForkGuard();
};

/// Lifts this thread's guards while it lives, for a wait during which it holds no lock.
class ForksAllowed {
 public:
  ForksAllowed();
  ForksAllowed(const ForksAllowed&) = delete;
  ForksAllowed& operator=(const ForksAllowed&) = delete;
  ~ForksAllowed();

 private:
  int lifted_;
};

}  // namespace triode
