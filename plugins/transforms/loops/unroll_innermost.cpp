// Writes out the last dimension of a nest where it has just a few points, such as the three
// coordinates of a particle. The dimension before it can then be the one that is vectorised.
//
//   map (i in I, c in 0:2) { S(i, c) }   =>   map (i in I) { S(i, 0); S(i, 1) }

#include <triode/analysis/cost.hpp>
#include <triode/ir/nests.hpp>
#include <triode/ir/pairwise.hpp>
#include <triode/plugin.hpp>

namespace {
using namespace triode;

constexpr int most_points = 64;

struct UnrollInnermost {
  static constexpr auto name = "UnrollInnermost";
  static constexpr auto help = "Writes out the last dimension of a nest, if its extent is constant";
  static constexpr Phase phase = Phase::schedule;
  static constexpr bool portable = true;

  struct Match {
    Cursor nest;

    const Dim& last() const { return nest.dims().back(); }
    std::int64_t points() const { return last().extent().offset(); }
  };
  static auto pattern() {
    return match::op<Nest>(&Match::nest).that(runs_to_its_end).where([](const Op& op) {
      return op.as<Nest>()->dims.back().extent().constant().has_value();
    });
  }

  static Verdict check(const Match& m) {
    return m.points() > most_points
               ? refuse(m.nest->span(), "{} copies would only bloat the code", m.points())
               : cuts(m.nest);
  }

  /// Written out beside a map that stays, a search would run in scalars and mispredict its
  /// branches. As a loop it can take the outer map's points side by side.
  static bool would_stay_scalar(const Match& m) {
    const auto before = std::span(m.nest.region().ops()).first(m.nest.position());
    return m.nest->as(Nest::Kind::loop) && m.points() >= 5 && m.nest.parent() &&
           (*m.nest.parent())->as(Nest::Kind::map) && holds(m.nest.body(), is_a<Branch>) &&
           std::ranges::any_of(before, is_unordered);
  }

  /// A map of whole vectors is better left to the vectoriser.
  static bool advise(const Match& m) {
    const Nest& nest = m.nest.get<Nest>();
    // A rank's bookkeeping for its peers would gain nothing.
    if (nest.schedule == "sequential" && is_distributed(m.nest.program())) return false;
    if (m.points() > 12 || !is_straight(nest.body) || (nest.dims.size() == 1 && !m.nest.parent()) ||
        (nest.kind == Nest::Kind::map && m.points() % 8 == 0) || would_stay_scalar(m))
      return false;
    const Op innermost = m.nest->with(Nest{nest.kind, {m.last()}, nest.body});
    return work(innermost).constant().value_or(Scalar::of(1e9)).real <= 400;
  }

  static void apply(const Match& m, Rewriter& rw) {
    Nest nest = m.nest.get<Nest>();
    const Op innermost = m.nest->with(Nest{nest.kind, {m.last()}, nest.body});
    nest.dims.pop_back();
    nest.body = Region();
    for (std::int64_t k = 0; k < m.points(); ++k)
      nest.body = concatenate(nest.body, iteration(innermost, m.last().begin + k));
    nest.dims.empty() ? rw.replace(m.nest, nest.body) : rw.replace(m.nest, nest);
  }
};

//   reduce pairwise (k in 0:9) { s += x[k] }
//   =>   t0 = x[0]; ...; t8 = x[8]; s += (((t0 + t1) + (t2 + t3)) + ((t4 + t5) + (t6 + t7))) + t8
struct UnrollPairwise : UnrollInnermost {
  static constexpr auto name = "UnrollPairwise";
  static constexpr auto help = "Writes out a pairwise sum of a few terms, with its tree";

  static auto pattern() {
    return match::reduce(&Match::nest).where([](const Op& op) {
      const Nest& nest = *op.as<Nest>();
      return nest.order == Nest::Order::pairwise && points_of(nest) > 0;
    });
  }

  /// Zero unless every extent is a constant. Any number above the limit stands for all of those.
  static std::int64_t points_of(const Nest& nest) {
    std::int64_t points = 1;
    for (const Dim& dim : nest.dims)
      points *= std::clamp<std::int64_t>(dim.extent().constant().value_or(0), 0,
                                         points > most_points ? 1 : most_points + 1);
    return points;
  }

  static Verdict check(const Match& m) {
    return points_of(m.nest.get<Nest>()) > most_points
               ? refuse(m.nest->span(), "more than {} copies would only bloat the code",
                        most_points)
               : legal;
  }

  static bool advise(const Match& m) {
    return points_of(m.nest.get<Nest>()) <= 16 && m.nest.parent() && is_straight(m.nest.body()) &&
           work(*m.nest).constant().value_or(Scalar::of(1e9)).real <= 400;
  }

  static std::vector<Region> bodies(const Op& nest) {
    const std::vector<Dim>& dims = nest.as<Nest>()->dims;
    std::vector<Region> all;
    for (std::int64_t k = 0; k < dims.front().extent().offset(); ++k) {
      const Region one = iteration(nest, dims.front().begin + k);
      std::ranges::copy(dims.size() == 1 ? std::vector{one} : bodies(one.ops().front()),
                        std::back_inserter(all));
    }
    return all;
  }

  static void apply(const Match& m, Rewriter& rw) {
    const Nest& nest = m.nest.get<Nest>();
    std::map<int, std::vector<Expr>> terms;
    Region all;
    for (const Region& body : bodies(*m.nest)) {
      std::vector<Op> ops = body.ops();
      std::vector<Container> locals = body.locals();
      for (const int position : pairwise_sums(nest)) {
        const Expr value = ops[position].as<Tasklet>()->value;
        const Memlet term{locals.emplace_back(Container::temporary("term", value.dtype()))};
        ops[position] = Op(Tasklet{term, value}, ops[position].span());
        terms[position].emplace_back(term);
      }
      all = concatenate(all, Region(std::move(ops), std::move(locals)));
    }
    std::vector<Op> ops = all.ops();
    for (const auto& [position, list] : terms) {
      const Op& sum = nest.body.ops()[position];
      const Expr tree = sum_pairwise<Expr>(list, pairwise_lanes(list.front().dtype()), std::plus());
      ops.push_back(sum.with(Tasklet{sum.as<Tasklet>()->target, tree, Prim::add}));
    }
    rw.replace(m.nest, ops, all.locals());
  }
};

TRIODE_PLUGIN(UnrollInnermost)
TRIODE_PLUGIN(UnrollPairwise)

}  // namespace
