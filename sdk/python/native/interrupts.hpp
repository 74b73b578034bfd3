// Signals during a call.
//
// Python only notes a signal, and acts on it between bytecodes. Two things stand in for that:
//
// - While Ctrl-C means KeyboardInterrupt, a handler of ours in front of Python's sets a flag that
//   stops a program wherever it is. signal.signal() removes it, so it cannot outlast that meaning.
// - While the application has handlers of its own, a timer has the program pause at a safepoint,
//   and they run there. The compiler runs them at its interruption points.

#pragma once

#include "guards.hpp"

#include <optional>

#include <triode/support/interruption.hpp>

namespace triode::python {

/// While it lives on the main thread, the programs that this thread runs heed signals. Making one
/// may run Python code.
class Interruptible {
 public:
  /// The program has read `values` through `guards`, and is stopped if a handler replaces one.
  Interruptible(const Guards& guards, const Values& values);
  Interruptible(const Interruptible&) = delete;
  Interruptible& operator=(const Interruptible&) = delete;
  ~Interruptible();

  const Guards& guards;
  const Values& values;

 private:
  bool armed_;
  const int* outer_flag_ = nullptr;
  const Interruptible* outer_ = nullptr;
};

/// The same for the compiler. A handler's exception stays set while Interrupted unwinds.
class InterruptibleCompiler {
 public:
  InterruptibleCompiler();

 private:
  std::optional<InterruptionCheck> check_;
};

/// As without_gil(), for work of the compiler's.
template <class Work>
auto compiling(const Work& work) {
  const InterruptibleCompiler interruptible;
  return without_gil([&] {
    const ForkGuard guard;
    return work();
  });
}

}  // namespace triode::python
