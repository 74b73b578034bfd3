// Narrows a nest to the points at which the branch that is its body is taken.
//
//   map (j in 0:N) { if i < j { S } }   =>   map (j in max(0, i + 1):N) { S }

#include <triode/ir/nests.hpp>
#include <triode/plugin.hpp>

namespace {
using namespace triode;

struct ConditionToRange {
  static constexpr auto name = "ConditionToRange";
  static constexpr auto help = "Moves a bound on a nest's last index from a branch into its range";
  static constexpr Phase phase = Phase::simplify;

  struct Match {
    Cursor nest, branch;

    const Dim& dim() const { return nest.dims().back(); }

    /// What the condition says is not negative, if that goes up or down with the index.
    std::optional<Sym> margin() const {
      const Sym* condition = branch.get<Branch>().condition.symbolic();
      const Atom* test = condition ? condition->atom() : nullptr;
      if (!test || test->kind() != Atom::Kind::non_negative) return std::nullopt;
      const Sym slope = test->operands().front().slope(dim().index).value_or(0);
      return slope == 1 || slope == -1 ? std::optional(test->operands().front()) : std::nullopt;
    }
  };
  static auto pattern() {
    return match::op<Nest>(&Match::nest).only(match::op<Branch>(&Match::branch).that(has_one_arm));
  }

  static Verdict check(const Match& m) {
    return m.margin() ? legal
                      : refuse(m.branch->span(), "this is not a bound on '{}'", m.dim().index);
  }

  static void apply(const Match& m, Rewriter& rw) {
    Nest nest = *parent_with(m.branch, m.branch.get<Branch>().then).as<Nest>();
    const Facts facts = m.nest.facts().with(std::vector(nest.dims.begin(), nest.dims.end() - 1));
    Dim& dim = nest.dims.back();
    const Sym rest = m.margin()->substitute(dim.index, 0);
    if (m.margin()->slope(dim.index) == Sym(1)) {
      dim.begin = facts.simplify(max(dim.begin, -rest));
    } else {
      dim.end = facts.simplify(min(dim.end, rest + 1));
    }
    rw.replace(m.nest, nest);
  }
};

TRIODE_PLUGIN(ConditionToRange)

}  // namespace
