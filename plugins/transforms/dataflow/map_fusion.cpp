// Joins two maps or reductions along as many leading dimensions as it can.
//
//   map (i in I, j in J) { S }; map (i in I) { T }   =>   map (i in I) { map (j in J) { S }; T }
//
// The result is right if whatever the two have in common, they have at the same point of the
// joined dimensions. Softmax thus becomes one pass over each row.

#include <triode/plugin.hpp>

namespace {
using namespace triode;

struct Pair {
  Cursor first, second;

  /// The second's indices in terms of the first's, for the leading dimensions.
  Remap align(std::size_t depth) const {
    Remap remap;
    for (std::size_t k = 0; k < depth; ++k) {
      const Dim& a = first.get<Nest>().dims[k];
      const Dim& b = second.get<Nest>().dims[k];
      remap.set(b.index, a.index - a.begin + remap(b.begin));
    }
    return remap;
  }

  std::size_t equal_extents() const {
    const std::vector<Dim>& a = first.get<Nest>().dims;
    const std::vector<Dim>& b = second.get<Nest>().dims;
    std::size_t depth = 0;
    while (depth < std::min(a.size(), b.size()) &&
           second.facts().proves_equal(a[depth].extent(), align(depth)(b[depth].extent())))
      ++depth;
    return depth;
  }

  /// How many dimensions can be joined. If none, `why` says why not.
  std::size_t depth(Verdict& why) const {
    const std::size_t most = equal_extents();
    if (most == 0) {
      why = refuse(second->span(), "the ranges differ")
                .note(first->span(), "the first range is here");
      return 0;
    }
    const Footprint before = footprint(*first);
    const Footprint after = footprint(*second);
    for (std::size_t k = 0; k < most; ++k) {
      const Symbol& index = second.get<Nest>().dims[k].index;
      why = independent(before, after, first, !equal(index.twin(), align(k + 1)(index)));
      if (why.refused()) return k;
    }
    return most;
  }
};

/// What is left of a nest inside its leading dimensions.
Region remainder(const Op& op, std::size_t depth) {
  Nest nest = *op.as<Nest>();
  nest.dims.erase(nest.dims.begin(), nest.dims.begin() + depth);
  return nest.dims.empty() ? nest.body : Region({op.with(nest)});
}

struct Fusion {
  using Match = Pair;
  static constexpr Phase phase = Phase::fuse;

  static Verdict check(const Match& m) {
    if (m.first.get<Nest>().schedule != m.second.get<Nest>().schedule)
      return refuse(m.second->span(), "the schedules differ");
    if (Verdict why; m.depth(why) == 0) return why;
    const Verdict delay = can_delay(m.first, m.second);
    return delay.refused() && can_advance(m.second, m.first).refused() ? delay : legal;
  }

  static void apply(const Match& m, Rewriter& rw) {
    Verdict unused;
    const std::size_t depth = m.depth(unused);
    const Region head = remainder(*m.first, depth);
    const Region tail = m.align(depth).refresh_definitions()(remainder(*m.second, depth));
    Nest fused = m.first.get<Nest>();
    fused.dims.erase(fused.dims.begin() + depth, fused.dims.end());
    if (m.second->as(Nest::Kind::reduce)) fused.kind = Nest::Kind::reduce;
    fused.body = concatenate(head, tail);

    const bool delay = !can_delay(m.first, m.second).refused();
    rw.replace(delay ? m.second : m.first, {m.second->with(fused)});
    rw.erase(delay ? m.first : m.second);
  }
};

struct MapFusion : Fusion {
  static constexpr auto name = "MapFusion";
  static constexpr auto help = "Joins a map or a reduction with one that reads its result";

  static auto pattern() {
    return match::unordered(&Pair::first).feeding(match::unordered(&Pair::second));
  }
};

struct MapFusionHorizontal : Fusion {
  static constexpr auto name = "MapFusionHorizontal";
  static constexpr auto help = "Joins a map or a reduction with the next one";

  static auto pattern() {
    return match::unordered(&Pair::first).followed_by(match::unordered(&Pair::second));
  }

  /// It pays if an array is then fetched once instead of twice.
  static bool advise(const Match& m) {
    return std::ranges::any_of(m.first->effects().reads, [&](const Container& c) {
      return c.rank() > 0 && m.second->effects().touches(c);
    });
  }
};

TRIODE_PLUGIN(MapFusion)
TRIODE_PLUGIN(MapFusionHorizontal)

}  // namespace
