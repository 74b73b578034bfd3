// Runs several points of a nest's last dimension through one pass of the nest inside it. What they
// share is then loaded once, and memory is read in several streams, which a core needs in order
// to reach its bandwidth.
//
//   map (i in I) { S(i); reduce (k in K) { T(i, k) }; U(i) }
//   =>
//   map (i in I by 2) { S(i); S(i + 1); reduce (k in K) { T(i, k); T(i + 1, k) }; U(i); U(i + 1) }
//   and the original over the points that are left

#include <triode/analysis/cost.hpp>
#include <triode/plugin.hpp>

namespace {
using namespace triode;

struct UnrollAndJam {
  static constexpr auto name = "UnrollAndJam";
  static constexpr auto help = "Runs several points of a map or reduction through one inner nest";
  static constexpr Phase phase = Phase::schedule;

  struct Match {
    Cursor outer, inner;

    const Dim& unrolled() const { return outer.get<Nest>().dims.back(); }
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
    const Span& where = m.inner->span();
    if (p.factor > 64) return refuse(where, "a factor above 64 would only bloat the code");
    Sym apart = 0;
    for (const Dim& dim : m.inner.get<Nest>().dims) {
      const FlatSet<Symbol>& outside = m.outer->effects().symbols;
      if (!outside.includes(dim.begin.symbols()) || !outside.includes(dim.end.symbols()))
        return refuse(where, "the range of '{}' changes from one outer point to the next",
                      dim.index);
      apart = apart || !equal(dim.index, dim.index.twin());
    }
    if (m.outer->as(Nest::Kind::map)) return legal;
    if (m.outer.program().strict)
      return refuse(where, "strict arithmetic keeps a reduction in order");
    if (!m.inner->as(Nest::Kind::map)) return legal;
    // The inner map stays one only if its points are apart whichever outer points they are for.
    Footprint accesses = footprint(*m.outer);
    std::erase_if(accesses, [&](const Access& a) {
      return !a.inner.contains(m.inner.get<Nest>().dims[0].index);
    });
    return independent(accesses, accesses, m.outer, apart);
  }

  /// It pays for a cheap reduction that streams through a matrix and reuses a vector.
  static std::optional<Params> advise(const Match& m) {
    const Nest& inner = m.inner.get<Nest>();
    const auto* tasklet =
        inner.body.ops().size() == 1 ? inner.body.ops().front().as<Tasklet>() : nullptr;
    const auto is_nest = [](const Op& op) { return !op.regions().empty(); };
    if (!tasklet || !tasklet->reduction || distinct_cost(tasklet->value) > 8 ||
        std::ranges::count_if(m.inner.region().ops(), is_nest) > 1)
      return std::nullopt;
    bool streams = false;
    bool reuses = false;
    each_element(inner.body, [&](const Memlet& element) {
      if (stride_along(element, inner.dims.back().index) != Stride::unit) return;
      (stride_along(element, m.unrolled().index) == Stride::fixed ? reuses : streams) = true;
    });
    // Each copy of a sum needs vector registers of its own.
    const Params p{inner.kind == Nest::Kind::reduce ? 4 : 8};
    const bool leftover = m.outer.facts().proves(m.unrolled().extent() < p.factor);
    return streams && reuses && !leftover ? std::optional(p) : std::nullopt;
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    const Nest& outer = m.outer.get<Nest>();
    const Dim& dim = m.unrolled();
    const Dim groups{Symbol(dim.index.name() + "_group"), 0, floor_div(dim.extent(), p.factor)};

    Nest jammed = m.inner.get<Nest>();
    jammed.body = Region();
    std::vector<Op> before;
    std::vector<Op> after;
    std::vector<Container> locals;
    for (int k = 0; k < p.factor; ++k) {
      const Region copy = Remap()
                              .set(dim.index, dim.begin + p.factor * Sym(groups.index) + k)
                              .refresh_definitions()(outer.body);
      const auto inner = copy.ops().begin() + m.inner.position();
      Remap same_point;
      for (std::size_t d = 0; d < jammed.dims.size(); ++d)
        same_point.set(inner->as<Nest>()->dims[d].index, jammed.dims[d].index);
      jammed.body = concatenate(jammed.body, same_point(inner->as<Nest>()->body));
      before.insert(before.end(), copy.ops().begin(), inner);
      after.insert(after.end(), inner + 1, copy.ops().end());
      locals.insert(locals.end(), copy.locals().begin(), copy.locals().end());
    }
    before.push_back(m.inner->with(jammed));
    before.insert(before.end(), after.begin(), after.end());

    Nest most = outer;
    most.dims.back() = groups;
    most.body = Region(std::move(before), std::move(locals));
    Nest rest = outer;
    rest.dims.back().begin = dim.begin + p.factor * max(groups.end, 0);
    rw.replace(m.outer, {m.outer->with(most), Remap().refresh_definitions()(m.outer->with(rest))});
  }
};

TRIODE_PLUGIN(UnrollAndJam)

}  // namespace
