// Frees a loop whose iterations meet only by accumulating.
//
//   loop (k in K) { s = s + A[k] }         =>   reduce (k in K) { s += A[k] }
//   loop (k in K) { B[i] = B[i] - A[k] }   =>   t = 0.0; reduce (k in K) { t += -A[k] }
//                                               B[i] = B[i] + t
//   loop (k in K) { H[f(k)] = H[f(k)] + 1 }   =>   reduce (k in K) { H[f(k)] += 1 }

#include <triode/plugin.hpp>

#include "updates.hpp"

namespace {
using namespace triode;
using namespace triode::transforms;

/// Marks the updates of what the loop writes as reductions, if `marks` accepts their targets.
Region mark(const Region& region, const std::function<bool(const Memlet&)>& marks) {
  return region.transform([&](const Op& op) {
    const auto* tasklet = op.as<Tasklet>();
    const auto reduction =
        tasklet && marks(tasklet->target) ? as_reduction(*tasklet) : std::nullopt;
    return reduction ? op.with(*reduction) : op;
  });
}

struct LoopToReduce {
  static constexpr auto name = "LoopToReduce";
  static constexpr auto help = "Makes a loop that only accumulates a reduction";
  static constexpr Phase phase = Phase::parallelise;

  struct Match {
    Cursor loop;

    /// The updates of one place, and those of an array that is used for nothing else.
    Op marked() const {
      const auto with_marks = [&](const std::function<bool(const Memlet&)>& marks) {
        return loop->with_regions({mark(loop.body(), marks)});
      };
      FlatSet<Container> totals = loop->effects().writes;
      for (const Access& access : footprint(with_marks([](const Memlet&) { return true; })))
        if (!access.reduction) totals.erase(access.container());
      return with_marks([&](const Memlet& target) {
        return totals.contains(target.container) || is_one_place(target, *loop);
      });
    }
  };
  static auto pattern() { return match::loop(&Match::loop); }

  static Verdict check(const Match& m) {
    const Op marked = m.marked();
    const Footprint accesses = footprint(marked);
    if (std::ranges::none_of(accesses, [](const Access& a) { return a.reduction.has_value(); }))
      return refuse(m.loop->span(), "it accumulates nothing");
    bool regrouped = false;
    for (const Access& update : accesses) {
      if (!update.reduction) continue;
      regrouped = regrouped || rounds(*update.reduction, update.container().dtype());
      // Not even the same iteration may look at a total that is still partial.
      if (Verdict seen = independent({update}, accesses, m.loop, 1, Reductions::commute);
          seen.refused())
        return seen;
    }
    return iterations_independent(marked, m.loop, Reductions::commute).and_then([&] {
      if (has_rounding_products(marked)) return regroups_terms(m.loop, Nest::Order::fixed);
      return regrouped ? regroups_terms(m.loop, m.loop.get<Nest>().order) : legal;
    });
  }

  static void apply(const Match& m, Rewriter& rw) {
    const Nest nest = *m.marked().as<Nest>();
    const Span& span = m.loop->span();
    std::vector<Op> ops;
    std::vector<Op> body = nest.body.ops();
    std::vector<Op> stores;
    std::vector<Container> totals;
    // An element that every iteration updates certainly exists, and can wait in a scalar.
    for (Op& op : body) {
      const auto* update = op.as<Tasklet>();
      if (!update || !update->reduction || update->target.container.is_scalar() ||
          !is_one_place(update->target, *m.loop))
        continue;
      const Memlet total{totals.emplace_back(Container::temporary("total", update->value.dtype()))};
      ops.emplace_back(Tasklet{total, neutral(*update->reduction, update->value.dtype())}, span);
      // What was a reduction already may belong to a reduce further out, and must stay one.
      const bool marked =
          m.loop.body().ops()[&op - body.data()].as<Tasklet>()->reduction.has_value();
      const Expr sum(*update->reduction, {Expr(update->target), Expr(total)});
      stores.emplace_back(marked ? Tasklet{update->target, Expr(total), update->reduction}
                                 : Tasklet{update->target, sum},
                          op.span());
      op = op.with(Tasklet{total, update->value, update->reduction});
    }
    ops.push_back(m.loop->with(
        Nest{Nest::Kind::reduce, nest.dims, nest.body.with_ops(body), "", Nest::Order::open}));
    if (!stores.empty())
      ops.emplace_back(Branch{Expr::condition(nest.dims.front().extent() > 0), Region(stores)},
                       span);
    rw.replace(m.loop, ops, totals);
  }
};

TRIODE_PLUGIN(LoopToReduce)

}  // namespace
