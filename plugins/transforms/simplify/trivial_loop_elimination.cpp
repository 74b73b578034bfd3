// Drops a dimension that has exactly one point, and the nest itself if none is left.
//
//   loop (k in n:n + 1) { A[k] = 0.0 }   =>   A[n] = 0.0

#include <triode/plugin.hpp>

namespace {
using namespace triode;

/// Passes each exit that leaves at least as far as the loop around `region` through `change`.
Region with_exits(const Region& region, const std::function<Exit(Exit, int)>& change,
                  int level = 1) {
  if (region.effects().exits < level) return region;
  std::vector<Op> ops;
  for (const Op& op : region.ops()) {
    std::vector<Region> regions = op.regions();
    for (Region& inner : regions)
      inner = with_exits(inner, change, level + (op.as<Branch>() ? 0 : 1));
    const auto* exit = op.as<Exit>();
    ops.push_back(exit && exit->depth >= level ? op.with(change(*exit, level))
                                               : op.with_regions(regions));
  }
  return Region(std::move(ops), region.locals());
}

bool is_single(const Dim& dim) { return dim.extent() == 1; }

struct TrivialLoopElimination {
  static constexpr auto name = "TrivialLoopElimination";
  static constexpr auto help = "Removes the dimensions of a loop, map or reduce that run once";
  static constexpr Phase phase = Phase::simplify;

  struct Match {
    Cursor nest;
  };
  static auto pattern() {
    return match::op<Nest>(&Match::nest).where([](const Op& op) {
      return std::ranges::any_of(op.as<Nest>()->dims, is_single);
    });
  }

  static Verdict check(const Match& m) {
    bool targeted = false;
    with_exits(m.nest.get<Nest>().body, [&](Exit exit, int level) {
      targeted = targeted || exit.depth == level;
      return exit;
    });
    return targeted ? refuse(m.nest->span(), "a break or a continue refers to this loop") : legal;
  }

  static void apply(const Match& m, Rewriter& rw) {
    Nest nest = m.nest.get<Nest>();
    Remap remap;
    for (Dim& dim : nest.dims) {
      dim = {dim.index, remap(dim.begin), remap(dim.end)};
      if (is_single(dim)) remap.set(dim.index, dim.begin);
    }
    std::erase_if(nest.dims, is_single);
    nest.body = remap(nest.body);
    if (!nest.dims.empty()) return rw.replace(m.nest, nest);
    rw.replace(m.nest, with_exits(nest.body, [](Exit exit, int) {
                 return Exit{exit.kind, exit.depth - 1};
               }));
  }
};

TRIODE_PLUGIN(TrivialLoopElimination)

}  // namespace
