// Changes the order of a nest's dimensions: of two nests that lie one in the other, or within one.

#include <triode/analysis/cost.hpp>
#include <triode/plugin.hpp>

namespace {
using namespace triode;

//   map (i in I) { map (j in J) { S } }   =>   map (j in J) { map (i in I) { S } }
struct MapInterchange {
  static constexpr auto name = "MapInterchange";
  static constexpr auto help = "Swaps two directly nested maps or reductions";

  struct Match {
    Cursor outer, inner;

    Op swapped() const {
      Nest inside = outer.get<Nest>();
      Nest outside = inner.get<Nest>();
      inside.body = outside.body;
      outside.body = Region({inner->with(inside)});
      return outer->with(outside);
    }
  };
  static auto pattern() {
    return match::unordered(&Match::outer).only(match::unordered(&Match::inner));
  }

  static Verdict check(const Match& m) {
    if (Verdict nest = is_rectangular_nest(m.outer, m.inner); nest.refused()) return nest;
    if (m.outer->as(Nest::Kind::reduce) && m.inner->as(Nest::Kind::reduce))
      for (const Cursor& nest : {m.outer, m.inner})
        if (Verdict exact = regroups(nest); exact.refused()) return exact;
    // Points of a map that are apart for one step of a reduction may still meet in two.
    const bool map_leaves_reduce = m.outer->as(Nest::Kind::reduce) && m.inner->as(Nest::Kind::map);
    return map_leaves_reduce ? iterations_independent(m.swapped(), m.outer) : legal;
  }

  static void apply(const Match& m, Rewriter& rw) { rw.replace(m.outer, {m.swapped()}); }
};

//   map (i in I, j in J) { S }   =>   map (j in J, i in I) { S }
struct MapDimShuffle {
  static constexpr auto name = "MapDimShuffle";
  static constexpr auto help = "Reorders the dimensions of a map or a reduction";
  static constexpr Phase phase = Phase::parallelise;

  struct Match {
    Cursor map;
  };
  static auto pattern() {
    return match::unordered(&Match::map).that(has_rectangular_range).where([](const Op& op) {
      return op.as<Nest>()->dims.size() > 1;
    });
  }

  struct Params {
    std::vector<int> order;
    std::vector<std::string> parameters{};
  };
  static constexpr auto params = std::tuple{
      param("order", &Params::order, "the old position of each dimension; reversed by default")
          .at_least(0),
      param("parameters", &Params::parameters, "the same by the names of the indices")};

  static std::vector<int> order(const Match& m, const Params& p) {
    const std::vector<Dim>& dims = m.map.dims();
    std::vector<int> positions = p.order;
    for (const std::string& index : p.parameters) {
      const auto named = [&](const Dim& dim) { return dim.index.name() == index; };
      positions.push_back(static_cast<int>(std::ranges::find_if(dims, named) - dims.begin()));
    }
    return positions;
  }

  static std::vector<Dim> shuffled(const Match& m, const Params& p) {
    const std::vector<Dim>& dims = m.map.dims();
    if (order(m, p).empty()) return {dims.rbegin(), dims.rend()};
    std::vector<Dim> result;
    for (const int old : order(m, p)) result.push_back(dims[old]);
    return result;
  }

  static Verdict check(const Match& m, const Params& p) {
    const Nest& nest = m.map.get<Nest>();
    if (!order(m, p).empty() &&
        !std::ranges::is_permutation(order(m, p), *Layout::dense(Shape(nest.dims.size())).order))
      return refuse(m.map->span(), "the order must name each of the {} dimensions once",
                    nest.dims.size());
    return regroups(m.map);
  }

  /// The dimension along which the fewest accesses jump goes innermost.
  static std::optional<Params> advise(const Match& m) {
    const Nest& nest = m.map.get<Nest>();
    std::vector<int> jumps(nest.dims.size());
    each_element(nest.body, [&](const Memlet& element) {
      for (std::size_t k = 0; k < jumps.size(); ++k)
        jumps[k] += stride_along(element, nest.dims[k].index) == Stride::scattered ? 1 : 0;
    });
    const auto best = std::ranges::min_element(jumps) - jumps.begin();
    const bool leaf = std::ranges::none_of(nest.body.ops(), is_a<Nest>);
    if (!leaf || jumps[best] == jumps.back() || nest.dims[best].has_fewer_than(8))
      return std::nullopt;
    Params p{*Layout::dense(Shape(jumps.size())).order};
    std::rotate(p.order.begin() + best, p.order.begin() + best + 1, p.order.end());
    return p;
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    Nest nest = m.map.get<Nest>();
    nest.dims = shuffled(m, p);
    rw.replace(m.map, nest);
  }
};

TRIODE_PLUGIN(MapInterchange)
TRIODE_PLUGIN(MapDimShuffle)

}  // namespace
