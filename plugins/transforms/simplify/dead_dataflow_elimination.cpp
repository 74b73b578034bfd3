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

  struct Params {
    bool skip_library_nodes = false;
  };
  static constexpr auto params = std::tuple{
      param("skip_library_nodes", &Params::skip_library_nodes, "keep library nodes regardless")};

  static Verdict check(const Match& m, const Params& p) {
    if (p.skip_library_nodes && m.op->as<Call>())
      return refuse(m.op->span(), "library nodes were ruled out");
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

  static void apply(const Match& m, const Params&, Rewriter& rw) { rw.erase(m.op); }
};

/// DaCe's names for it on one kind of operation.
template <class Kind>
struct DeadOfKind : DeadDataflowElimination {
  static constexpr auto help = "DeadDataflowElimination, for one kind of operation";
  static constexpr auto alias_of = DeadDataflowElimination::name;
  static auto pattern() { return match::op<Kind>(&Match::op); }
};

struct EmptyLoopElimination : DeadOfKind<Nest> {
  static constexpr auto name = "EmptyLoopElimination";
};
struct PruneEmptyConditionalBranches : DeadOfKind<Branch> {
  static constexpr auto name = "PruneEmptyConditionalBranches";
};
struct RemoveUnusedSymbols : DeadOfKind<Let> {
  static constexpr auto name = "RemoveUnusedSymbols";
};

TRIODE_PLUGIN(DeadDataflowElimination)
TRIODE_PLUGIN(EmptyLoopElimination)
TRIODE_PLUGIN(PruneEmptyConditionalBranches)
TRIODE_PLUGIN(RemoveUnusedSymbols)

}  // namespace
