// Makes one arm's constant the default, which the other arm overwrites. The arm often vanishes.
//
//   if c { t = A[i] } else { t = 0.0 }   =>   t = 0.0; if c { t = A[i] }

#include <triode/plugin.hpp>

namespace {
using namespace triode;

struct MoveAssignmentOutsideIf {
  static constexpr auto name = "MoveAssignmentOutsideIf";
  static constexpr auto help = "Assigns a constant before a branch instead of in one arm";

  struct Match {
    Cursor branch, assignment;
  };
  static auto pattern() {
    const auto is_constant = [](const Op& op) {
      return op.as<Tasklet>()->value.constant().has_value();
    };
    return match::op<Branch>(&Match::branch)
        .that(runs_to_its_end)
        .containing(match::scalar_assignment(&Match::assignment).where(is_constant));
  }

  static Verdict check(const Match& m) {
    const Memlet& target = m.assignment.get<Tasklet>().target;
    const Container& scalar = target.container;
    const Span& where = m.assignment->span();
    const Region& arm = m.assignment.region();
    if (arm.owns(scalar) || !is_private(scalar, m.branch))
      return refuse(where, "'{}' is not a plain variable from outside the branch", scalar);
    if (m.branch->loads(scalar) || arm.users(scalar).front() != m.assignment.position())
      return refuse(where, "'{}' is used before this", scalar);
    // A read at the end of the other arm stands for whatever follows the branch.
    const Region look({m.assignment->with(Tasklet{target, Expr(target)})});
    const Region other = m.branch->regions()[1 - m.assignment.arm()];
    if (live_on_entry(concatenate(other, look), scalar, m.branch.facts()))
      return refuse(where, "the other arm may need the old value of '{}'", scalar);
    return legal;
  }

  static void apply(const Match& m, Rewriter& rw) {
    std::vector<Region> arms = m.branch->regions();
    arms[m.assignment.arm()] = m.assignment.region().without(m.assignment.position());
    rw.replace(m.branch, {*m.assignment, m.branch->with_regions(std::move(arms))});
  }
};

TRIODE_PLUGIN(MoveAssignmentOutsideIf)

}  // namespace
