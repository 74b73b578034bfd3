// Verifying an optimisation step by step.

#pragma once

#include <triode/verify.hpp>

namespace triode::detail {

class Watch {
 public:
  /// Without inputs, it makes some up. Throws Error if it has none that the program runs on.
  Watch(const Compiler& compiler, const Program& program, const NamedTensors& inputs);

  /// Throws Error, naming the step, if the program no longer does what it did.
  void after(const Step& step, const Span& span, const Program& program);

 private:
  Reference reference_;
  bool seeded_;
  int steps_ = 0;
};

}  // namespace triode::detail
