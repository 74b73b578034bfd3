// The default strategy. It knows no transformation by name: it applies, phase by phase, each that
// has declared a phase, wherever that one advises it and finds it legal.

#include <triode/plugin/strategy.hpp>
#include <triode/support/log.hpp>

namespace {
using namespace triode;

struct Rule {
  std::string name;
  const Transformation* transformation;
};

using Rules = std::vector<Rule>;

class Optimiser {
 public:
  explicit Optimiser(Program& program) : program_(program) {
    walk(program.body, [&](const Op&) { budget_ += steps_per_operation; });
  }

  Recipe recipe;

  /// One pass in program order. After a change, it looks at the same place again.
  bool sweep(const Rules& rules) {
    const std::size_t before = recipe.size();
    std::vector<std::size_t> path{0};
    std::vector<std::vector<Cursor>> levels{Cursor::roots(program_)};
    while (!path.empty() && recipe.size() < budget_) {
      if (path.back() >= levels.back().size()) {
        path.pop_back();
        levels.pop_back();
        if (!path.empty()) ++path.back();
      } else if (const Cursor at = levels.back()[path.back()]; !improve(at, rules)) {
        levels.push_back(at.children());
        path.push_back(0);
      } else {
        levels = {Cursor::roots(program_)};
        while (levels.size() < path.size() && path[levels.size() - 1] < levels.back().size())
          levels.push_back(levels.back()[path[levels.size() - 1]].children());
        path.resize(levels.size());
      }
    }
    return recipe.size() > before;
  }

 private:
  /// Two transformations that undo each other must not hang the compiler.
  static constexpr std::size_t steps_per_operation = 20;

  bool improve(const Cursor& at, const Rules& rules) {
    for (const auto& [name, transformation] : rules) {
      int ordinal = 0;
      for (const Site& site : transformation->pattern().matches_at(at)) {
        ++ordinal;
        const std::optional<Arguments> arguments = transformation->advise(site);
        if (!arguments) continue;
        if (const Verdict verdict = transformation->check(site, *arguments); verdict.refused()) {
          log::at(log::Level::debug, "{} refused at {}: {}", name, at->label(),
                  verdict.reason().message);
          continue;
        }
        recipe.push_back({name, *arguments, at.place(), ordinal});
        log::at(log::Level::debug, "applying {}", recipe.back());
        program_ = rewrite(name, *transformation, site, *arguments);
        return true;
      }
    }
    return false;
  }

  Program& program_;
  std::size_t budget_ = 100;
};

struct Auto final : Strategy {
  static constexpr auto name = "auto";
  static constexpr auto help = "Simplifies, parallelises, fuses and schedules";

  Recipe optimize(Program& program, const Registry& registry) const override {
    std::map<Phase, Rules> phases;
    for (const std::string& each : registry.names<Transformation>())
      if (const auto* found = registry.find<Transformation>(each))
        phases[found->phase()].push_back({each, found});

    Optimiser optimiser(program);
    const auto simplify = [&] {
      while (optimiser.sweep(phases[Phase::simplify])) {
      }
    };
    const auto run = [&](Phase phase) {
      bool changed = false;
      while (optimiser.sweep(phases[phase])) {
        simplify();
        changed = true;
      }
      return changed;
    };
    simplify();
    // Each of these can open the way for the others: inlining a copy may show a loop to be a map.
    for (bool changed = true; changed;) {
      changed = run(Phase::inline_);
      changed = run(Phase::parallelise) || changed;
      changed = changed || run(Phase::fuse);
    }
    run(Phase::schedule);
    return optimiser.recipe;
  }
};

TRIODE_PLUGIN(Auto)

}  // namespace
