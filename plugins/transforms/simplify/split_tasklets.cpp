// Breaks a tasklet into one for each primitive. A repeated part is computed once, and each part
// can then move on its own: out of a loop, or into another map.
//
//   B[i] = (A[i] + 1.0) * (A[i] + 1.0)   =>   add = A[i] + 1.0; B[i] = add * add

#include <triode/plugin.hpp>

namespace {
using namespace triode;

bool is_compound(const Expr& expr) { return expr.kind() == Expr::Kind::apply; }

struct SplitTasklets {
  static constexpr auto name = "SplitTasklets";
  static constexpr auto help = "Breaks a tasklet into single operations";

  struct Match {
    Cursor tasklet;
  };
  static auto pattern() {
    return match::op<Tasklet>(&Match::tasklet).where([](const Op& op) {
      const Expr& value = op.as<Tasklet>()->value;
      return is_compound(value) && std::ranges::any_of(value.operands(), is_compound);
    });
  }

  static Verdict check(const Match&) { return legal; }

  static void apply(const Match& m, Rewriter& rw) {
    std::vector<Op> steps;
    std::vector<Container> scalars;
    const auto named = [&](const Expr& part) {
      if (!is_compound(part)) return part;
      for (const Op& step : steps)
        if (step.as<Tasklet>()->value == part) return Expr(step.as<Tasklet>()->target);
      scalars.push_back(Container::temporary(to_string(part.prim()) + "_value", part.dtype()));
      steps.emplace_back(Tasklet{{scalars.back()}, part}, m.tasklet->span());
      return Expr(Memlet{scalars.back()});
    };
    Tasklet last = m.tasklet.get<Tasklet>();
    last.value.transform(named);
    // The whole value is the last to be named, and needs no name.
    last.value = steps.back().as<Tasklet>()->value;
    steps.back() = m.tasklet->with(last);
    rw.replace(m.tasklet, steps, scalars);
  }
};

TRIODE_PLUGIN(SplitTasklets)

}  // namespace
