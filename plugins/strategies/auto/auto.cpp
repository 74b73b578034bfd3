// The default strategy. It knows no transformation by name: it applies, phase by phase, each that
// has declared a phase, wherever that one advises it and finds it legal.

#include "optimiser.hpp"

namespace {
using namespace triode;

struct Auto final : Strategy {
  static constexpr auto name = "auto";
  static constexpr auto help = "Simplifies, parallelises, fuses and schedules";

  Recipe optimize(Program& program, const Registry& registry,
                  const Observer& observer) const override {
    strategies::Optimiser optimiser(program, registry, observer);
    const auto simplify = [&] {
      while (optimiser.sweep(Phase::simplify)) {
      }
    };
    const auto run = [&](Phase phase) {
      bool changed = false;
      for (; optimiser.sweep(phase); changed = true) simplify();
      return changed;
    };
    while (optimiser.sweep(Phase::partition)) {
    }
    simplify();
    // Each of these can open the way for the others: inlining a copy may show a loop to be a map.
    for (bool changed = true; changed;) {
      changed = run(Phase::inline_);
      changed = run(Phase::parallelise) || changed;
      changed = changed || run(Phase::recognise) || run(Phase::fuse);
    }
    run(Phase::schedule);
    run(Phase::finish);
    return optimiser.recipe();
  }
};

TRIODE_PLUGIN(Auto)

}  // namespace
