// Writes out the last dimension of a nest where it has just a few points, such as the three
// coordinates of a particle. The dimension before it can then be the one that is vectorised.
//
//   map (i in I, c in 0:2) { S(i, c) }   =>   map (i in I) { S(i, 0); S(i, 1) }

#include <triode/analysis/cost.hpp>
#include <triode/ir/nests.hpp>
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

    const Dim& last() const { return nest.get<Nest>().dims.back(); }
    std::int64_t points() const { return last().extent().offset(); }
  };
  static auto pattern() {
    return match::op<Nest>(&Match::nest).where([](const Op& op) {
      return op.as<Nest>()->dims.back().extent().constant().has_value();
    });
  }

  static Verdict check(const Match& m) {
    if (m.nest.get<Nest>().body.effects().exits > 0)
      return refuse(m.nest->span(), "control may leave an iteration early");
    return m.points() > most_points
               ? refuse(m.nest->span(), "{} copies would only bloat the code", m.points())
               : legal;
  }

  /// A map of whole vectors is better left to the vectoriser.
  static bool advise(const Match& m) {
    const Nest& nest = m.nest.get<Nest>();
    // A rank's bookkeeping for its peers would gain nothing.
    if (nest.schedule == "sequential" && is_distributed(m.nest.program())) return false;
    if (m.points() > 12 || !is_straight(nest.body) || (nest.dims.size() == 1 && !m.nest.parent()) ||
        (nest.kind == Nest::Kind::map && m.points() % 8 == 0))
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

TRIODE_PLUGIN(UnrollInnermost)

}  // namespace
