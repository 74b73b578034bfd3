// The default strategies. They know no transformation by name: they apply, phase by phase, each
// that has declared a phase, wherever that one advises it and finds it legal.

#include <utility>

#include "optimiser.hpp"

namespace {
using namespace triode;

class Phases : public Strategy {
 public:
  explicit Phases(strategies::Target target) : target_(target) {}

  Recipe optimize(Program& program, const Registry& registry,
                  const Observer& observer) const override {
    strategies::Optimiser optimiser(program, registry, observer, target_);
    const auto simplify = [&] {
      while (optimiser.sweep(Phase::simplify)) {
      }
    };
    const auto run = [&](Phase phase) {
      bool changed = false;
      for (; optimiser.sweep(phase); changed = true) simplify();
      return changed;
    };
    if (target_ == strategies::Target::gpu || !mesh_of(program).empty())
      optimiser.sweep(Phase::regroup);
    for (const Phase& phase : optimiser.phases_between(Phase::regroup, Phase::simplify))
      while (optimiser.sweep(phase)) {
      }
    simplify();
    // Each of these can open the way for the others: inlining a copy may show a loop to be a map.
    // Those after `parallelise` wait until the earlier ones have nothing left to do.
    for (bool changed = true; std::exchange(changed, false);)
      for (const Phase& phase : optimiser.phases_between(Phase::simplify, Phase::schedule))
        if (!changed || phase <= Phase::parallelise) changed = run(phase) || changed;
    run(Phase::schedule);
    for (const Phase& phase : optimiser.phases_between(Phase::schedule, Phase::manual)) run(phase);
    return optimiser.recipe();
  }

 private:
  strategies::Target target_;
};

struct Auto final : Phases {
  static constexpr auto name = "auto";
  static constexpr auto help = "Simplifies, parallelises, fuses and schedules";

  Auto() : Phases(strategies::Target::cpu) {}
};

struct AutoGpu final : Phases {
  static constexpr auto name = "auto.gpu";
  static constexpr auto help = "As auto, but shapes nests for a GPU instead of caches and vectors";

  AutoGpu() : Phases(strategies::Target::gpu) {}
};

struct Simplify final : Strategy {
  static constexpr auto name = "simplify";
  static constexpr auto help = "The first phase of auto alone";

  Recipe optimize(Program& program, const Registry& registry,
                  const Observer& observer) const override {
    strategies::Optimiser optimiser(program, registry, observer, strategies::Target::cpu);
    while (optimiser.sweep(Phase::simplify)) {
    }
    return optimiser.recipe();
  }
};

TRIODE_PLUGIN(Simplify)
TRIODE_PLUGIN(Auto)
TRIODE_PLUGIN(AutoGpu)

}  // namespace
