// Multiplies instead of dividing, where that changes no bit of the result.
//
//   y = x / 4.0   =>   y = x * 0.25

#include <cmath>

#include <triode/plugin.hpp>

namespace {
using namespace triode;

/// Only a power of two has an exact inverse, and only while that is in range.
Expr as_product(const Expr& e) {
  if (!e.is(Prim::div) || !is_float(e.dtype()) || !e.operand(1).constant()) return e;
  const double divisor = e.operand(1).constant()->real;
  int exponent = 0;
  if (std::abs(std::frexp(divisor, &exponent)) != 0.5 || std::abs(exponent) > 100) return e;
  return e.operand(0) * Expr::number(1 / divisor, e.dtype());
}

struct DivisionToProduct {
  static constexpr auto name = "Reciprocal";
  static constexpr auto help = "Turns a division by a power of two into a product";
  static constexpr Phase phase = Phase::simplify;  // Without this line, `auto` leaves it out.

  struct Match {
    Cursor tasklet;
  };
  static auto pattern() { return match::op<Tasklet>(&Match::tasklet); }

  static Verdict check(const Match& m) {
    const Expr& value = m.tasklet.get<Tasklet>().value;
    if (value.transform(as_product) != value) return legal;
    return refuse(m.tasklet->span(), "nothing here is divided by a power of two");
  }

  static void apply(const Match& m, Rewriter& rw) {
    Tasklet tasklet = m.tasklet.get<Tasklet>();
    tasklet.value = tasklet.value.transform(as_product);
    rw.replace(m.tasklet, tasklet);
  }
};

TRIODE_PLUGIN(DivisionToProduct)

}  // namespace
