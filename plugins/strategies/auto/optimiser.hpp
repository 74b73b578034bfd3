// Applies the transformations of one phase at a time, wherever they are advised and legal.

#pragma once

#include <map>
#include <set>

#include <triode/plugin/strategy.hpp>

#include "settled.hpp"

namespace triode::strategies {

enum class Target : std::uint8_t { cpu, gpu };

class Optimiser {
 public:
  Optimiser(Program& program, const Registry& registry, const Observer& observer, Target target);

  /// One pass in program order, and whether it changed anything. After a change, it looks at the
  /// same place again.
  bool sweep(Phase phase);

  /// Those that some transformation has, in order, without the two ends.
  std::vector<Phase> phases_between(const Phase& first, const Phase& last) const;
  const Recipe& recipe() const { return recipe_; }

 private:
  struct Outcome {
    Step step;
    Program program;
  };

  /// From the first operation of the program, or of a function.
  void sweep(Phase phase, std::optional<Cursor> at);
  bool improve(const Cursor& at, Phase phase);
  /// Throws only if the rule is faulty, so the observer is told afterwards.
  std::optional<Outcome> attempt(const Cursor& at, const Rule& rule);

  Program& program_;
  const Observer& observer_;
  std::map<Phase, std::vector<Rule>> rules_;
  Settled settled_;
  Recipe recipe_;
  std::vector<Candidate> refusals_;
  /// The phases that have taken a step.
  std::set<Phase> fruitful_;
  std::size_t budget_;
};

}  // namespace triode::strategies
