// Keeps in a scalar what a reduction adds to one element of an array. A scalar can be spread over
// the lanes of a vector, and over threads.
//
//   reduce (j in J) { F[i] += x }   =>   t = -0.0; reduce (j in J) { t += x }; F[i] += t

#include <triode/analysis/box.hpp>
#include <triode/analysis/cost.hpp>
#include <triode/analysis/isolation.hpp>
#include <triode/plugin.hpp>

namespace {
using namespace triode;

struct AccumulatorPromotion {
  static constexpr auto name = "AccumulatorPromotion";
  static constexpr auto help = "Lets a reduction into one element of an array run on a scalar";
  static constexpr Phase phase = Phase::finish;
  static constexpr bool portable = true;

  struct Match {
    Cursor reduce, update;

    const Tasklet& tasklet() const { return update.get<Tasklet>(); }
  };
  static auto pattern() {
    const auto into_array = [](const Op& op) { return !op.as<Tasklet>()->target.index.empty(); };
    return match::unordered(&Match::reduce)
        .containing(match::accumulation(&Match::update).where(into_array));
  }

  static bool stays_put(const Match& m) {
    const Effects& outside = m.reduce->effects();
    const Memlet& total = m.tasklet().target;
    return outside.writes.contains(total.container) && total.is_fixed_by(outside.symbols);
  }

  static Verdict check(const Match& m) {
    const Memlet& total = m.tasklet().target;
    const Prim reduction = *m.tasklet().reduction;
    const Span& where = m.update->span();
    if (!stays_put(m)) return refuse(where, "'{}' is not one element throughout", total);
    if (rounds(reduction, total.container.dtype())) {
      if (reduction == Prim::mul) return refuse(where, "this must keep its order");
      const Nest::Order order = order_of(m.reduce.get<Nest>(), m.reduce.program());
      if (Verdict exact = regroups_terms(m.update, order); exact.refused()) return exact;
    }
    if (!exists(total, m.reduce.facts()))
      return refuse(where, "'{}' may exist only where the reduction runs", total);
    // The element is now updated even if the range is empty.
    const Access write{total, Access::Mode::reduce, where, reduction};
    return independent({write}, footprint(*m.reduce), m.reduce, 1, Reductions::commute)
        .and_then([&] { return keeps_iterations_apart(m.reduce, promoted(m), total.container); });
  }

  static bool advise(const Match& m) {
    const Nest& nest = m.reduce.get<Nest>();
    return stays_put(m) && is_straight(nest.body) && !nest.dims.back().has_fewer_than(16);
  }

  static Region promoted(const Match& m) {
    const auto& [total, value, reduction] = m.tasklet();
    const Span& span = m.update->span();
    const Memlet part{Container::temporary(total.container.name(), value.dtype())};
    const Expr nothing = neutral(*reduction, value.dtype());

    Nest nest = m.reduce.get<Nest>();
    std::vector<Op> ops = nest.body.ops();
    ops[m.update.position()] = m.update->with(Tasklet{part, value, reduction});
    nest.kind = Nest::Kind::reduce;
    nest.body = nest.body.with_ops(std::move(ops));
    return Region({Op(Tasklet{part, nothing}, span), m.reduce->with(nest),
                   Op(Tasklet{total, Expr(part), reduction}, span)},
                  {part.container});
  }

  static void apply(const Match& m, Rewriter& rw) { rw.replace(m.reduce, promoted(m)); }
};

TRIODE_PLUGIN(AccumulatorPromotion)

}  // namespace
