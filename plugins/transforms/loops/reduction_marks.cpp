// Changes between an update that is spelled out and one that is marked as a reduction, which DaCe
// calls write-conflict resolution.
//
//   s = s + x   <=>   s += x

#include <triode/analysis/isolation.hpp>
#include <triode/plugin.hpp>

#include "updates.hpp"

namespace {
using namespace triode;
using namespace triode::transforms;

struct Update {
  Cursor op;

  const Tasklet& tasklet() const { return op.get<Tasklet>(); }
};

struct AugAssignToWCR {
  static constexpr auto name = "AugAssignToWCR";
  static constexpr auto help = "Marks an update of an element as a reduction";

  using Match = Update;
  static auto pattern() {
    return match::assignment(&Match::op).where([](const Op& op) {
      return as_reduction(*op.as<Tasklet>()).has_value();
    });
  }

  static Verdict check(const Match& m) {
    const Tasklet marked = *as_reduction(m.tasklet());
    if (marked.value.holds([&](const Expr& part) { return part == Expr(marked.target); }))
      return refuse(m.op->span(), "the new term depends on '{}'", marked.target);
    const bool nested = std::ranges::count(m.tasklet().value.operands(), Expr(marked.target)) == 0;
    return nested && rounds(*marked.reduction, marked.value.dtype())
               ? regroups_terms(m.op, Nest::Order::fixed)
               : legal;
  }

  static void apply(const Match& m, Rewriter& rw) { rw.replace(m.op, *as_reduction(m.tasklet())); }
};

/// Iterations may meet in a reduction, but not in the read and the write that it becomes.
struct WCRToAugAssign {
  static constexpr auto name = "WCRToAugAssign";
  static constexpr auto help = "Spells out a reduction in which no two iterations meet";

  using Match = Update;
  static auto pattern() { return match::accumulation(&Match::op); }

  static Op spelled_out(const Match& m) {
    const auto& [target, value, reduction] = m.tasklet();
    return m.op->with(Tasklet{target, Expr(*reduction, {Expr(target), value})});
  }

  static Verdict check(const Match& m) {
    const Memlet& target = m.tasklet().target;
    const std::optional<Cursor> parent = m.op.parent();
    if (parent && (*parent)->as(Nest::Kind::reduce) && is_one_place(target, **parent))
      return refuse(m.op->span(), "every iteration updates '{}'", target);
    return keeps_iterations_apart(m.op, Region({spelled_out(m)}), target.container);
  }

  static void apply(const Match& m, Rewriter& rw) { rw.replace(m.op, {spelled_out(m)}); }
};

TRIODE_PLUGIN(AugAssignToWCR)
TRIODE_PLUGIN(WCRToAugAssign)

}  // namespace
