// Verifying an optimisation step by step.

#pragma once

#include <triode/trials/standard.hpp>

namespace triode::detail {

class StepVerifier {
 public:
  /// Without inputs, it makes some up. Throws Error if it has none that the program runs on.
  /// The compiler and the inputs must outlive it.
  StepVerifier(const Compiler& compiler, const Program& program, const NamedTensors& inputs);

  /// Throws Error, naming the step, if the program no longer does what it did.
  void after(const Step& step, const Span& span, const Program& program);

 private:
  const Compiler& compiler_;
  Program latest_;
  Standard standard_;
  bool seeded_;
  int steps_ = 0;
};

}  // namespace triode::detail
