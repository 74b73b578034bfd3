// A pass, in a phase of its own: it removes all the nests that have no points, in one step.

#include <triode/plugin.hpp>

namespace {
using namespace triode;

bool is_empty(const Op& op) {
  const auto has_no_points = [](const Dim& dim) { return dim.has_fewer_than(1); };
  return op.as<Nest>() && std::ranges::any_of(op.as<Nest>()->dims, has_no_points);
}

Region pruned(const Region& region) {
  std::vector<Op> kept;
  for (const Op& op : region.ops())
    if (!is_empty(op)) kept.push_back(op.with_each_region(pruned));
  return region.with_ops(kept);
}

struct Pruning : Pass {
  static constexpr auto name = "EmptyNests";
  static constexpr auto help = "Removes the nests that have no points";
  static constexpr Phase phase{"empty_nests", Phase::fuse, Phase::distribute};

  static Verdict check(const Match& m) {
    return holds(m.program().body, is_empty) ? legal : refuse({}, "every nest may have points");
  }

  static void apply(const Match& m, Rewriter& rw) {
    rw.replace_region(m.first, pruned(m.program().body));
  }
};

TRIODE_PLUGIN(Pruning)

}  // namespace
