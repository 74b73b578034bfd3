// Takes the checks out of a map or a reduce, which can then run in vectors.
//
//   map (i) { let k = I[i]; check k < N; B[i] = f(A[k]) }
//   =>   reduce (i) { let k = I[i]; fails |= not k < N }
//        if fails { loop (i) { let k = I[i]; check k < N } }
//        map (i) { let k = I[i]; B[i] = f(A[k]) }
//
// The points of such a nest have no order, so nothing that it writes is seen after a raise.

#include <triode/analysis/cost.hpp>
#include <triode/ir/nests.hpp>
#include <triode/plugin.hpp>

#include "proved_bounds.hpp"

namespace {
using namespace triode;

/// The checks of a body, and the statements that they need.
Region checks_of(const Region& body) {
  std::vector<Op> kept;
  for (auto next = body.ops().rbegin(); next != body.ops().rend(); ++next) {
    const Op& op = *next;
    const Effects needs = Region(kept).effects();
    const auto* let = op.as<Let>();
    if (op.as<Check>() || op.effects().writes.intersects(needs.reads) ||
        (let && needs.symbols.contains(let->symbol)))
      kept.insert(kept.begin(), op);
  }
  return body.with_ops(kept);
}

struct CheckExtraction {
  static constexpr auto name = "CheckExtraction";
  static constexpr auto help = "Runs the checks of a map or a reduce in a pass before it";
  static constexpr Phase phase = Phase::finish;

  struct Match {
    Cursor nest;
  };
  static auto pattern() {
    return match::unordered(&Match::nest)
        .where([](const Op& op) {
          return std::ranges::any_of(op.as<Nest>()->body.ops(), is_a<Check>);
        })
        .that(holds_only("a tasklet, a let or a check", is_a<Tasklet, Let, Check>));
  }

  static Verdict check(const Match& m) {
    const Region checks = checks_of(m.nest.body());
    const Span& where = m.nest->span();
    if (!checks.effects().writes.empty() ||
        m.nest.aliases().may_share(checks.effects().reads, m.nest->effects().writes))
      return refuse(where, "a check may depend on what it writes");
    if (m.nest->effects().exceptions.size() > 1)
      return refuse(where, "it may raise exceptions of several types");
    // In the first pass, a failed check stops nothing.
    const auto first = std::ranges::find_if(checks.ops(), is_a<Check>);
    const Region later({first, checks.ops().end()});
    const auto is_unproved = [&](const Memlet& element) {
      return !transforms::exists_at_every_point(element, m.nest);
    };
    return any_element(later, is_unproved) ? refuse(where, "one check may guard what another reads")
                                           : legal;
  }

  /// A gather gains little from vectors, so there must be arithmetic as well.
  static bool advise(const Match& m) {
    const Region& body = m.nest.body();
    return m.nest.get<Nest>().schedule.empty() && !m.nest.dims().back().has_fewer_than(32) &&
           !is_shared_out(m.nest) && std::ranges::all_of(body.locals(), &Container::is_scalar) &&
           distinct_cost(body) >= 24 + 3 * distinct_cost(checks_of(body));
  }

  static void apply(const Match& m, Rewriter& rw) {
    const Span& span = m.nest->span();
    const Region checks = checks_of(m.nest.body());
    const Memlet fails{Container::temporary("fails", DType::i64)};
    const Region noting = checks.with_each_op([&](const Op& op) {
      const auto* check = op.as<Check>();
      return check ? op.with(Tasklet{fails, (~check->condition).cast(DType::i64), Prim::bit_or})
                   : op;
    });
    Region raising = checks;
    for (auto dim = m.nest.dims().rbegin(); dim != m.nest.dims().rend(); ++dim)
      raising = Region({Op(Nest{Nest::Kind::loop, {*dim}, raising, "sequential"}, span)});
    std::vector<Op> rest = m.nest.body().ops();
    std::erase_if(rest, is_a<Check>);
    rw.replace(
        m.nest,
        {Op(Tasklet{fails, Expr(Sym(0))}, span),
         Remap().refresh_definitions()(Op(Nest{Nest::Kind::reduce, m.nest.dims(), noting}, span)),
         Op(Branch{Expr(Prim::ne, {Expr(fails), Expr(Sym(0))}),
                   Remap().refresh_definitions()(raising)},
            span),
         m.nest->with_regions({m.nest.body().with_ops(rest)})},
        {fails.container});
  }
};

TRIODE_PLUGIN(CheckExtraction)

}  // namespace
