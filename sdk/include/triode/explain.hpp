// What optimisation did to a program, what it could not do, and what that is worth.
//
//   triode::Explanation explanation(compiler, program);
//   compiler.optimize(program, options, explanation.observer());
//   std::puts(explanation.text(inputs).c_str());

#pragma once

#include <triode/analysis/traffic.hpp>
#include <triode/sharding.hpp>
#include <triode/triode.hpp>

namespace triode {

/// The compiler must outlive it.
class Explanation {
 public:
  struct Event : Candidate {
    /// A clean-up, or a refusal that names no obstacle in the program.
    bool minor = false;
    std::vector<Decision> decisions{};
  };

  Explanation(const Compiler& compiler, const Program& program)
      : compiler_(&compiler), before_(program), after_(program), latest_(program) {}

  /// Records into this object, for as long as that stays where it is.
  Observer observer();

  /// The steps taken, in order, and then the refusals that no later step made good.
  std::vector<Event> events() const;

  /// In the program's symbols or, given the arguments of a call, as numbers.
  Traffic before(const NamedTensors& inputs = {}) const { return traffic_of(before_, inputs); }
  Traffic after(const NamedTensors& inputs = {}) const { return traffic_of(after_, inputs); }

  /// What the ranks send, once the program has been distributed.
  std::vector<sharding::Exchange> exchanges(const NamedTensors& inputs) const;

  /// By source line. With `all`, every event is listed with its step.
  std::string text(const NamedTensors& inputs = {}, bool all = false) const;

 private:
  Traffic traffic_of(const Program& program, const NamedTensors& inputs) const;

  const Compiler* compiler_;
  Program before_;
  Program after_;
  Program latest_;
  std::optional<Program> distributed_;
  std::vector<Event> log_;
};

}  // namespace triode
