// Turns a nest of several dimensions into nests that lie one in the other.

#include "tiling.hpp"

namespace {
using namespace triode;
using namespace triode::transforms;

//   map (i in I, j in J) { S }   =>   map (i in I) { map (j in J) { S } }
struct MapExpansion {
  static constexpr auto name = "MapExpansion";
  static constexpr auto help = "Gives each dimension of a map or reduction its own nest";

  struct Match {
    Cursor map;
  };
  static auto pattern() {
    return match::unordered(&Match::map).where([](const Op& op) {
      return op.as<Nest>()->dims.size() > 1;
    });
  }

  struct Params {
    std::string inner_schedule = "Default";
    int expansion_limit = 0;
  };
  static constexpr auto params = std::tuple{
      param("inner_schedule", &Params::inner_schedule, "Default or Sequential"),
      param("expansion_limit", &Params::expansion_limit, "most dimensions to split off; 0 for all")
          .at_least(0)};

  static Verdict check(const Match& m, const Params& p) {
    return is_schedule(p.inner_schedule, m.map->span()).and_then([&] { return cuts(m.map); });
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    const Nest& old = m.map.get<Nest>();
    const int most = static_cast<int>(old.dims.size()) - 1;
    int depth = p.expansion_limit == 0 ? most : std::min(p.expansion_limit, most);
    Nest nest{old.kind, {old.dims.begin() + depth, old.dims.end()}, old.body, "", old.order};
    while (--depth >= 0) {
      nest.schedule = *schedule_named(p.inner_schedule);
      nest = {old.kind, {old.dims[depth]}, Region({m.map->with(nest)}), old.schedule, old.order};
    }
    rw.replace(m.map, nest);
  }
};

//   reduce (i in I, j in J) { B[j] += A[i, j] }   =>   map (j in J) { reduce (i in I) { ... } }
//
// Each element still receives its terms in the same order.
struct ReduceExpansion {
  static constexpr auto name = "ReduceExpansion";
  static constexpr auto help = "Makes a map of the dimensions that a reduction does not reduce";

  struct Match {
    Cursor reduce;

    /// Legal if points that differ in this dimension never meet.
    Verdict is_free(const Dim& dim) const {
      const Footprint accesses = footprint(*reduce);
      for (const Access& access : accesses)
        if (access.reduction && !access.element.uses(dim.index))
          return refuse(access.span, "'{}' is reduced over '{}'", access.element, dim.index);
      return independent(accesses, accesses, reduce, Sym(dim.index) < dim.index.twin());
    }
  };
  static auto pattern() { return match::reduce(&Match::reduce).that(has_rectangular_range); }

  static Verdict check(const Match& m) {
    const auto is_reduced = [&](const Dim& dim) { return m.is_free(dim).refused(); };
    return std::ranges::all_of(m.reduce.dims(), is_reduced) ? m.is_free(m.reduce.dims().front())
                                                            : legal;
  }

  static void apply(const Match& m, Rewriter& rw) {
    const Nest& old = m.reduce.get<Nest>();
    Nest map{Nest::Kind::map, {}, old.body, old.schedule};
    Nest rest{Nest::Kind::reduce, {}, old.body, old.schedule, old.order};
    for (const Dim& dim : old.dims) (m.is_free(dim).refused() ? rest : map).dims.push_back(dim);
    if (!rest.dims.empty()) map.body = Region({m.reduce->with(rest)});
    rw.replace(m.reduce, map);
  }
};

TRIODE_PLUGIN(MapExpansion)
TRIODE_PLUGIN(ReduceExpansion)

}  // namespace
