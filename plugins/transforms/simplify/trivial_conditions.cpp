// Branches and checks whose outcome the facts settle.

#include <triode/plugin.hpp>

#include "groups.hpp"

namespace {
using namespace triode;

std::optional<bool> outcome(const Cursor& at, const Expr& condition) {
  for (const bool taken : {true, false})
    if (at.facts().refutes(implied_by(condition, !taken))) return taken;
  return std::nullopt;
}

struct LiftTrivialIf {
  static constexpr auto name = "LiftTrivialIf";
  static constexpr auto help = "Replaces a branch by the arm that it always takes";
  static constexpr Phase phase = Phase::simplify;

  struct Match {
    Cursor branch;
  };
  static auto pattern() { return match::op<Branch>(&Match::branch); }

  static Verdict check(const Match& m) {
    return outcome(m.branch, m.branch.get<Branch>().condition)
               ? legal
               : refuse(m.branch->span(), "it may go either way");
  }

  /// Groups stay for as long as the region that they were cut from is too long.
  static bool advise(const Match& m) {
    if (!transforms::is_group(*m.branch)) return true;
    Cursor outermost = m.branch;
    while (outermost.parent() && transforms::is_group(**outermost.parent()))
      outermost = *outermost.parent();
    constexpr int limit = transforms::longest_region / 2;
    return m.branch.get<Branch>().then.ops().size() <= 1 ||
           !m.branch->label().starts_with("from_") ||
           transforms::flat_length(outermost.region(), limit) <= limit;
  }

  static void apply(const Match& m, Rewriter& rw) {
    const auto& branch = m.branch.get<Branch>();
    rw.replace(m.branch, *outcome(m.branch, branch.condition) ? branch.then : branch.otherwise);
  }
};

/// Whether the same check has passed on every path to this one, and what it reads has not changed.
/// Python's floats bring one for each `/` and `**`, which would keep the maps between them apart.
bool is_repeated(const Cursor& check) {
  const Expr& condition = check.get<Check>().condition;
  const auto changes_it = [&](const Op& op) {
    return op.effects().carries || op.effects().ordered ||
           check.aliases().may_share(op.effects().writes, check->effects().reads);
  };
  if (condition.symbolic()) return false;
  int sought = transforms::longest_region;
  for (std::optional<Cursor> at = check; at; at = at->parent()) {
    if (changes_it(**at)) return false;
    for (int k = at->position(); k-- > 0;) {
      const Op& earlier = at->region().ops()[k];
      if (earlier.as<Check>() && earlier.as<Check>()->condition == condition) return true;
      if (--sought == 0 || changes_it(earlier)) return false;
    }
  }
  return false;
}

struct CheckElimination {
  static constexpr auto name = "CheckElimination";
  static constexpr auto help = "Removes a check that cannot fail";
  static constexpr Phase phase = Phase::simplify;

  struct Match {
    Cursor check;
  };
  static auto pattern() { return match::op<Check>(&Match::check); }

  static Verdict check(const Match& m) {
    return outcome(m.check, m.check.get<Check>().condition) == true || is_repeated(m.check)
               ? legal
               : refuse(m.check->span(), "it may fail");
  }

  static void apply(const Match& m, Rewriter& rw) { rw.erase(m.check); }
};

TRIODE_PLUGIN(LiftTrivialIf)
TRIODE_ALIAS(TrueConditionElimination, LiftTrivialIf)
TRIODE_ALIAS(FalseConditionElimination, LiftTrivialIf)
TRIODE_ALIAS(DeadStateElimination, LiftTrivialIf)
TRIODE_ALIAS(InlineSDFG, LiftTrivialIf)
TRIODE_PLUGIN(CheckElimination)

}  // namespace
