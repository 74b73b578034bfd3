// Removes an operation whose results nothing reads. That includes a fill that is overwritten, an
// element copied onto itself, and a loop or a branch with nothing in it.

#include <triode/plugin.hpp>

namespace {
using namespace triode;

struct DeadDataflowElimination {
  static constexpr auto name = "DeadDataflowElimination";
  static constexpr auto help = "Removes an operation whose results are never read";
  static constexpr Phase phase = Phase::simplify;

  struct Match {
    Cursor op;
  };
  static auto pattern() { return match::op<Tasklet, Let, Nest, Branch, Call>(&Match::op); }

  static Verdict check(const Match& m) {
    const auto* tasklet = m.op->as<Tasklet>();
    if (tasklet && !tasklet->reduction && tasklet->value == Expr(tasklet->target)) return legal;
    const Effects& effects = m.op->effects();
    if (effects.exits > 0 || effects.ordered || (effects.raises && !m.op->as<Call>()))
      return refuse(m.op->span(), "it may raise, leave early or be observed");
    if (const auto* let = m.op->as<Let>())
      for (const Op& other : m.op.region().ops())
        if (other.effects().symbols.contains(let->symbol))
          return refuse(other.span(), "'{}' is used here", let->symbol);
    for (const Container& written : effects.writes)
      if (live_after(m.op, written)) return refuse(m.op->span(), "'{}' may be read later", written);
    return legal;
  }

  static void apply(const Match& m, Rewriter& rw) { rw.erase(m.op); }
};

TRIODE_PLUGIN(DeadDataflowElimination)

}  // namespace
