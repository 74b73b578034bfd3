// Joins two loops of equal length. With a shift, the second runs that many iterations behind, so
// it may read ahead in what the first writes.
//
//   loop (i in 0:N) { S(i) }; loop (j in 0:N) { T(j) }
//   =>   loop (i in 0:N + 1) { if i < N { S(i) }; if i >= 1 { T(i - 1) } }
//
// T(j) now comes before S(i) wherever i > j + shift, so no such pair may meet.

#include <triode/analysis/order.hpp>
#include <triode/plugin.hpp>

namespace {
using namespace triode;

struct LoopFusion {
  static constexpr auto name = "LoopFusion";
  static constexpr auto help = "Joins a loop with the next one of the same length";

  struct Match {
    Cursor first, second;

    const Dim& leading() const { return first.dims().front(); }
    const Dim& trailing() const { return second.dims().front(); }
  };
  static auto pattern() {
    return match::loop(&Match::first).followed_by(match::loop(&Match::second));
  }

  struct Params {
    int shift = 0;
  };
  static constexpr auto params = std::tuple{
      param("shift", &Params::shift, "iterations by which the second loop lags").at_least(0)};

  static Verdict check(const Match& m, const Params& p) {
    for (const Cursor& loop : {m.first, m.second})
      if (Verdict plain = can_reorder_iterations(*loop); plain.refused()) return plain;
    if (!m.second.facts().proves_equal(m.leading().extent(), m.trailing().extent()))
      return refuse(m.second->span(), "the ranges differ")
          .note(m.first->span(), "the first range is here");
    const Sym overtaken = m.leading().index - m.leading().begin >
                          m.trailing().index.twin() - m.trailing().begin + p.shift;
    return can_delay(m.first, m.second).and_then([&] {
      return independent(footprint(*m.first), footprint(*m.second), m.second, overtaken);
    });
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    const Dim& dim = m.leading();
    const Sym lagging = Sym(dim.index) - p.shift;
    Region head = m.first.body();
    Region tail = Remap()
                      .set(m.trailing().index, lagging - dim.begin + m.trailing().begin)
                      .refresh_definitions()(m.second.body());
    if (p.shift > 0) {
      head = Region({Op(Branch{Expr::condition(dim.index < dim.end), head}, m.first->span())});
      tail = Region({Op(Branch{Expr::condition(lagging >= dim.begin), tail}, m.second->span())});
    }
    const Dim both{dim.index, dim.begin, dim.end + p.shift};
    rw.replace(m.second, Nest{Nest::Kind::loop, {both}, concatenate(head, tail)});
    rw.erase(m.first);
  }
};

TRIODE_PLUGIN(LoopFusion)

}  // namespace
