// A strategy that takes two kinds of step wherever they are legal, until none is left.

#include <triode/plugin/strategy.hpp>

namespace {
using namespace triode;

std::optional<Candidate> first_legal(const Program& program, const Registry& registry) {
  for (const char* name : {"LoopToMap", "MapFusion"})
    for (const Candidate& found : candidates(program, Step{name}, registry))
      // A step with a departure would change the rounding of a strict program.
      if (!found.verdict.refused() && !found.departure) return found;
  return std::nullopt;
}

struct FirstLegal final : Strategy {
  static constexpr auto name = "greedy";
  static constexpr auto help = "Makes loops parallel and fuses maps, without asking what pays";

  Recipe optimize(Program& program, const Registry& registry,
                  const Observer& observer) const override {
    Recipe taken;
    while (const std::optional<Candidate> next = first_legal(program, registry)) {
      taken.push_back(apply(program, next->step, registry));
      if (observer.applied) observer.applied(taken.back(), next->span, program);
    }
    return taken;
  }
};

TRIODE_PLUGIN(FirstLegal)

}  // namespace
