// Reorders the iterations of two loops that lie one in the other. Skewing and then interchanging
// gives a wavefront, whose inner loop LoopToMap can free.

#include <triode/analysis/order.hpp>
#include <triode/plugin.hpp>

namespace {
using namespace triode;

struct Loops {
  struct Match {
    Cursor outer, inner;

    const Dim& i() const { return outer.dims().front(); }
    const Dim& j() const { return inner.dims().front(); }
  };
  static auto pattern() { return match::loop(&Match::outer).only(match::loop(&Match::inner)); }
};

//   loop (i in 0:N) { loop (j in 0:i) { S } }
//   =>   loop (j in 0:N - 1) { loop (i in j + 1:N) { S } }
//
// Two iterations change order if one is ahead in i and behind in j, so no such pair may meet.
struct LoopInterchange : Loops {
  static constexpr auto name = "LoopInterchange";
  static constexpr auto help = "Swaps two directly nested loops, triangular ones too";

  static std::optional<std::int64_t> slope(const Sym& bound, const Match& m) {
    const std::optional<Sym> found = bound.slope(m.i().index);
    return found ? found->constant() : std::nullopt;
  }

  static auto pattern() { return Loops::pattern().that(has_no_locals); }

  static Verdict check(const Match& m) {
    if (!slope(m.j().begin, m) || !slope(m.j().end, m))
      return refuse(m.inner->span(), "the range of '{}' is not linear in '{}'", m.j().index,
                    m.i().index);
    const Footprint accesses = footprint(*m.outer);
    const Sym crossed =
        Sym(m.i().index) < m.i().index.twin() && Sym(m.j().index) > m.j().index.twin();
    return can_reorder_iterations(*m.outer)
        .and_then([&] { return can_reorder_iterations(*m.inner); })
        .and_then([&] { return independent(accesses, accesses, m.outer, crossed); });
  }

  static void apply(const Match& m, Rewriter& rw) {
    const Dim& old = m.i();
    const auto at = [&](const Sym& bound, const Sym& i) { return bound.substitute(old.index, i); };
    const std::int64_t p = *slope(m.j().begin, m);
    const std::int64_t q = *slope(m.j().end, m);
    const Dim j{Symbol(m.j().index.name()), at(m.j().begin, p > 0 ? old.begin : old.end - 1),
                at(m.j().end, q > 0 ? old.end - 1 : old.begin)};

    // Solves begin + p * i <= j < end + q * i for i.
    Dim i{Symbol(old.index.name()), old.begin, old.end};
    const Sym above = j.index - at(m.j().begin, 0);
    const Sym below = j.index - at(m.j().end, 0);
    if (p > 0) i.end = min(i.end, floor_div(above, p) + 1);
    if (p < 0) i.begin = max(i.begin, ceil_div(-above, -p));
    if (q > 0) i.begin = max(i.begin, floor_div(below, q) + 1);
    if (q < 0) i.end = min(i.end, ceil_div(-below, -q));
    const Facts inside = m.outer.facts().with(std::vector{j});
    i = {i.index, inside.simplify(i.begin), inside.simplify(i.end)};

    const Region body = Remap().set(old.index, i.index).set(m.j().index, j.index)(m.inner.body());
    const Region inner({m.outer->with(Nest{Nest::Kind::loop, {i}, body})});
    rw.replace(m.outer, {m.inner->with(Nest{Nest::Kind::loop, {j}, inner})});
  }
};

//   loop (i in I) { loop (j in 0:M) { S(i, j) } }
//   =>   loop (i in I) { loop (j in i:M + i) { S(i, j - i) } }
//
// It only renumbers the iterations.
struct LoopSkewing : Loops {
  static constexpr auto name = "LoopSkewing";
  static constexpr auto help = "Adds a multiple of the outer index to the inner one";

  struct Params {
    int factor = 1;
  };
  static constexpr auto params =
      std::tuple{param("factor", &Params::factor, "the multiple; it may be negative")};

  static Verdict check(const Match& m, const Params& p) {
    return p.factor == 0 ? refuse(m.inner->span(), "a factor of 0 would change nothing") : legal;
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    const Sym skew = p.factor * Sym(m.i().index);
    const Dim j{Symbol(m.j().index.name()), m.j().begin + skew, m.j().end + skew};
    rw.replace(
        m.inner,
        Nest{Nest::Kind::loop, {j}, Remap().set(m.j().index, j.index - skew)(m.inner.body())});
  }
};

TRIODE_PLUGIN(LoopInterchange)
TRIODE_PLUGIN(LoopSkewing)

}  // namespace
