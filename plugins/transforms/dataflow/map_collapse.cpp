// Merges a perfect nest of two maps, giving the backend one larger iteration space to divide
// among threads.
//
//   map (i in I) { map (j in J) { S } }   =>   map (i in I, j in J) { S }

#include <triode/plugin.hpp>

namespace {
using namespace triode;

struct MapCollapse {
  static constexpr auto name = "MapCollapse";
  static constexpr auto help = "Turns two directly nested maps, or reductions, into one";
  static constexpr Phase phase = Phase::simplify;

  struct Match {
    Cursor outer, inner;
  };
  /// The inner iterations would share a local, and would each get their own.
  static auto pattern() {
    return match::unordered(&Match::outer)
        .that(has_no_locals)
        .only(match::unordered(&Match::inner));
  }

  struct Params {
    int max_rank = 8;
  };
  static constexpr auto params =
      std::tuple{param("max_rank", &Params::max_rank, "most dimensions in the result").at_least(2)};

  static Verdict check(const Match& m, const Params& p) {
    const Nest& outer = m.outer.get<Nest>();
    const Nest& inner = m.inner.get<Nest>();
    for (const Dim& dim : inner.dims)
      for (const Dim& around : outer.dims)
        if (dim.range_uses(around.index))
          return refuse(m.inner->span(), "the range of '{}' depends on '{}'", dim.index,
                        around.index)
              .note(m.outer->span(), "the outer range is here");
    if (outer.kind != inner.kind)
      return refuse(m.inner->span(), "this is a {} within a {}", inner.kind, outer.kind);
    if (outer.schedule != inner.schedule) return refuse(m.inner->span(), "the schedules differ");
    if (const auto rank = std::ssize(outer.dims) + std::ssize(inner.dims); rank > p.max_rank)
      return refuse(m.outer->span(), "rank {} exceeds max_rank={}", rank, p.max_rank);
    return cuts(m.inner);
  }

  static void apply(const Match& m, const Params&, Rewriter& rw) {
    Nest merged = m.inner.get<Nest>();
    const std::vector<Dim>& outer = m.outer.dims();
    merged.dims.insert(merged.dims.begin(), outer.begin(), outer.end());
    // The stricter order serves both. A tree over the joined range would serve neither.
    const auto without_tree = [](Nest::Order order) {
      return order == Nest::Order::pairwise ? Nest::Order::open : order;
    };
    merged.order = std::min(without_tree(merged.order), without_tree(m.outer.get<Nest>().order));
    rw.replace(m.outer, merged);
  }
};

TRIODE_PLUGIN(MapCollapse)

}  // namespace
