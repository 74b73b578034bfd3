// Drops a dimension that has exactly one point, and the nest itself if none is left.
//
//   loop (k in n:n + 1) { A[k] = 0.0 }   =>   A[n] = 0.0

#include <triode/ir/exits.hpp>
#include <triode/plugin.hpp>

namespace {
using namespace triode;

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
    return exits_own_loop(m.nest.body())
               ? refuse(m.nest->span(), "a break or a continue refers to this loop")
               : legal;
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
    rw.replace(m.nest, without_loop(nest.body));
  }
};

TRIODE_PLUGIN(TrivialLoopElimination)
TRIODE_ALIAS(TrivialMapElimination, TrivialLoopElimination)
TRIODE_ALIAS(TrivialMapRangeElimination, TrivialLoopElimination)

}  // namespace
