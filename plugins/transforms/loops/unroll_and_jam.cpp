// Runs several points of a nest's last dimension through one pass of the nest inside it. What they
// share is then loaded once, and memory is read in several streams, which a core needs in order
// to reach its bandwidth.
//
//   map (i in I) { S(i); reduce (k in K) { T(i, k) }; U(i) }
//   =>
//   map (i in I by 2) { S(i); S(i + 1); reduce (k in K) { T(i, k); T(i + 1, k) }; U(i); U(i + 1) }
//   and the original over the points that are left
//
// Other nests beside the inner one are jammed too, where they can be.

#include <triode/analysis/cost.hpp>

#include "jamming.hpp"

namespace {
using namespace triode;
using namespace triode::transforms;

struct UnrollAndJam {
  static constexpr auto name = "UnrollAndJam";
  static constexpr auto help = "Runs several points of a map or reduction through one inner nest";
  static constexpr Phase phase = Phase::schedule;

  struct Match {
    Cursor outer, inner;

    const Dim& unrolled() const { return outer.dims().back(); }
  };
  static auto pattern() {
    return match::unordered(&Match::outer).containing(match::unordered(&Match::inner));
  }

  struct Params {
    int factor = 4;
  };
  static constexpr auto params =
      std::tuple{param("factor", &Params::factor, "points that run together").at_least(2)};

  static Verdict check(const Match& m, const Params& p) {
    if (p.factor > 64)
      return refuse(m.inner->span(), "a factor above 64 would only bloat the code");
    return can_jam(m);
  }

  static Verdict can_jam(const Match& m) {
    const Span& where = m.inner->span();
    for (const Dim& dim : m.inner.dims())
      if (!dim.is_fixed_by(m.outer->effects().symbols))
        return refuse(where, "the range of '{}' changes from one outer point to the next",
                      dim.index);
    if (m.outer->as(Nest::Kind::map)) return legal;
    if (Verdict exact = keeps_order(m) ? legal : regroups(m.outer); exact.refused()) return exact;
    return m.inner->as(Nest::Kind::map) ? stays_a_map(m.inner.get<Nest>(), m.outer) : legal;
  }

  /// Whether each element of a total still gets its terms in the order of the outer points: it has
  /// one update, which the inner map's points do not share.
  static bool keeps_order(const Match& m) {
    if (m.outer.dims().size() > 1 || !m.inner->as(Nest::Kind::map)) return false;
    const Footprint accesses = footprint(*m.outer);
    return std::ranges::all_of(accesses, [&](const Access& a) {
      return !a.reduction || (m.inner->effects().writes.contains(a.container()) &&
                              std::ranges::count(accesses, a.container(), &Access::container) == 1);
    });
  }

  static bool is_jammed(const Match& m, int position) {
    const Cursor op = m.inner.sibling(position);
    return is_unordered(*op) && !can_jam({m.outer, op}).refused();
  }

  /// It pays for cheap reductions that reuse a vector.
  static std::optional<Params> advise(const Match& m) {
    const Nest& inner = m.inner.get<Nest>();
    const std::vector<Op>& beside = m.inner.region().ops();
    const auto reduces = [](const Op& op) {
      return op.as<Tasklet>() && op.as<Tasklet>()->reduction;
    };
    if (std::ranges::none_of(inner.body.ops(), reduces) || inner.body.ops().size() > 3 ||
        inner.dims.size() > 1)
      return std::nullopt;
    int cost = 0;
    int sums = 0;
    for (int k = 0; k < std::ssize(beside); ++k) {
      if (beside[k].regions().empty() && !is_call(beside[k])) continue;
      if (!is_jammed(m, k) ||
          beside[k].as<Nest>()->dims.back().extent().constant().value_or(16) < 16)
        return std::nullopt;
      for (const Op& op : beside[k].as<Nest>()->body.ops()) {
        if (!op.as<Tasklet>()) return std::nullopt;
        cost += distinct_cost(op.as<Tasklet>()->value);
        sums += beside[k].as(Nest::Kind::reduce) && reduces(op) ? 1 : 0;
      }
    }
    bool streams = false;
    bool reuses = false;
    each_element(inner.body, [&](const Memlet& element) {
      if (stride_along(element, inner.dims.back().index) != Stride::unit) return;
      (stride_along(element, m.unrolled().index) == Stride::fixed ? reuses : streams) = true;
    });
    // Each copy of a sum needs vector registers of its own.
    const Params p{sums > 0 || cost > 8 ? 4 : 8};
    const bool leftover = m.outer.facts().proves(m.unrolled().extent() < p.factor);
    return (streams || sums > 0) && reuses && !leftover && cost <= 16 && sums <= 2
               ? std::optional(p)
               : std::nullopt;
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    const std::vector<Op>& beside = m.inner.region().ops();
    const auto joins = [&](const Op& op, int depth) {
      return depth == 1 && is_jammed(m, static_cast<int>(&op - beside.data()));
    };
    rw.replace(m.outer, unrolled_and_jammed(*m.outer, m.outer.dims().size() - 1, p.factor, joins));
  }
};

TRIODE_PLUGIN(UnrollAndJam)

}  // namespace
