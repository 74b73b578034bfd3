// Watching the compiled code that this thread runs: for a profile, or to show its graphs.

#pragma once

#include "named.hpp"

#include <triode/profile.hpp>

namespace triode::python {

class Inspection {
 public:
  /// A variant, as it is about to run.
  struct Subject {
    /// The same for each of its runs.
    std::shared_ptr<const void> identity;
    PyObject* function;
    /// As it was read, and as it was given to the compiler.
    const Program& program;
    const Program& compiled;
    const CompileOptions& options;
    std::function<NamedInputs()> inputs;
  };

  /// Null unless Python has begun one, and while a kernel that it has met is running.
  static Inspection* current() {
    return active != nullptr && !active->kernel_start_ ? active : nullptr;
  }

  /// Gives what is to run in the subject's place, if anything.
  Profiler* meet(const Subject& subject);
  /// Stops the clock of Python's lines while `run` is timed.
  void record(Profiler& profiler, const std::function<void()>& run);

  /// The functions of triode._native that begin, serve and end one.
  static PyMethodDef* functions();

 private:
  friend struct InspectionFunctions;

  static inline thread_local Inspection* active = nullptr;

  /// Without one, it is a profile.
  Ref listener_;
  std::vector<std::pair<std::shared_ptr<const void>, std::unique_ptr<Profiler>>> met_;
  double in_kernels_ = 0;
  std::optional<double> kernel_start_;
};

}  // namespace triode::python
