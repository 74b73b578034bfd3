// Multiplies by a reciprocal where every iteration would divide by the same number.
//
//   map (i) { B[i] = A[i] / d }   =>   r = 1.0 / d; map (i) { B[i] = A[i] * r }
//
// The quotient may be off in its last place, so that 49.0 / 49.0 is no longer 1.0. That is harmless
// in an iterated stencil, and not where a result is rounded or compared.

#include <cmath>

#include <triode/ir/nests.hpp>
#include <triode/plugin.hpp>

namespace {
using namespace triode;

struct ReciprocalDivision {
  static constexpr auto name = "ReciprocalDivision";
  static constexpr auto help = "Multiplies by the reciprocal of a divisor that does not change";
  static constexpr Phase phase = Phase::finish;
  static constexpr bool portable = true;

  struct Match {
    Cursor tasklet, nest;

    const Expr& value() const { return tasklet.get<Tasklet>().value; }

    bool divides_by_invariant(const Expr& e) const {
      if (!e.is(Prim::div) || !is_float(e.dtype()) || e.operand(0).constant()) return false;
      if (const auto divisor = e.operand(1).constant())
        return std::fabs(divisor->real) > 1e-30 && std::fabs(divisor->real) < 1e30;
      const Effects& around = nest->effects();
      bool fixed = true;
      e.operand(1).each_leaf([&](const Expr& leaf) {
        const Memlet* element = leaf.load();
        fixed = fixed &&
                (!leaf.symbolic() || around.symbols.includes(leaf.symbolic()->symbols())) &&
                (!element || (element->index.empty() && around.reads.contains(element->container) &&
                              !tasklet.aliases().may_share(FlatSet(std::vector{element->container}),
                                                           around.writes)));
      });
      return fixed;
    }
  };
  static auto pattern() {
    return match::op<Tasklet>(&Match::tasklet)
        .computing(match::x / match::y)
        .within(match::op<Nest>(&Match::nest));
  }

  static Verdict check(const Match& m) {
    const Span& where = m.tasklet->span();
    if (!m.value().holds([&](const Expr& e) { return m.divides_by_invariant(e); }))
      return refuse(where, "it has no divisor that is the same throughout a nest");
    return changes_rounding(m.tasklet, "a division becomes a multiplication");
  }

  /// A smooth function of neighbouring elements, in a loop that goes on to read the result.
  static bool advise(const Match& m) {
    const Container& target = m.tasklet.get<Tasklet>().target.container;
    if (target.rank() == 0) return false;
    const auto jumps = [](const Expr& e) {
      return !is_inexact(e.dtype()) || e.is(Prim::floor) || e.is(Prim::ceil) || e.is(Prim::trunc) ||
             e.is(Prim::rint) || e.is(Prim::mod) || e.is(Prim::fmod) || e.is(Prim::floor_div);
    };
    if (m.value().holds([&](const Expr& e) { return e.kind() == Expr::Kind::apply && jumps(e); }))
      return false;
    std::map<Container, Index> seen;
    bool stencil = false;
    m.value().each_load([&](const Memlet& element) {
      stencil |= seen.emplace(element.container, element.index).first->second != element.index;
    });
    for (auto outer = m.tasklet.parent(); stencil && outer; outer = outer->parent())
      if ((*outer)->as(Nest::Kind::loop) || (*outer)->as<While>()) return true;
    return false;
  }

  static void apply(const Match& m, Rewriter& rw) {
    std::vector<Op> ops;
    std::vector<Container> locals;
    const Op changed = m.tasklet->with_expressions([&](const Expr& value) {
      return value.transform([&](const Expr& e) {
        if (!m.divides_by_invariant(e)) return e;
        const Expr inverse = Expr::number(1, e.dtype()) / e.operand(1);
        if (inverse.constant()) return e.operand(0) * inverse;
        for (const Op& known : ops)
          if (known.as<Tasklet>()->value == inverse)
            return e.operand(0) * Expr(known.as<Tasklet>()->target);
        const Memlet held{locals.emplace_back(Container::temporary("inverse", e.dtype()))};
        ops.emplace_back(Tasklet{held, inverse}, m.tasklet->span());
        return e.operand(0) * Expr(held);
      });
    });
    ops.push_back(parent_with(m.tasklet, Region({changed})));
    rw.replace(m.nest, ops, locals);
  }
};

TRIODE_PLUGIN(ReciprocalDivision)

}  // namespace
