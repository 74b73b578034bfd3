// Multiplies instead of dividing, where that changes no bit of the result.
//
//   y = x / 4.0   =>   y = x * 0.25

#include <triode/plugin.hpp>

namespace {
using namespace triode;

struct DivisionToProduct : ExpressionRules<DivisionToProduct> {
  static constexpr auto name = "Reciprocal";
  static constexpr auto help = "Turns a division by a power of two into a product";
  static constexpr Phase phase = Phase::simplify;  // Without this line, `auto` leaves it out.

  static auto rules() {
    using namespace match;
    return std::array{rule(x / power_of_two(c), x * (1 / c))};
  }
};

TRIODE_PLUGIN(DivisionToProduct)

}  // namespace
