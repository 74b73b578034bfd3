#include <catch2/catch.hpp>

#include <triode/plugin.hpp>
#include <triode/support/diagnostic.hpp>

namespace {
using namespace triode;
using match::c, match::rule, match::x, match::y;

Expr named(const char* name, DType dtype = DType::f32) {
  return Expr(Memlet{Container::temporary(name, dtype)});
}

Expr after(const match::ExpressionRule& one, const Expr& expr) {
  return match::rewritten(expr, std::array{one});
}

}  // namespace

TEST_CASE("A rule rewrites every part that it matches, with numbers of the operands' type") {
  const auto exact = rule(x / match::power_of_two(c), x * (1 / c));
  const Expr a = named("a");
  const auto number = [](double value) { return Expr::number(value, DType::f32); };
  CHECK(after(exact, a / number(4) + a / number(-0.5)) == a * number(0.25) + a * number(-2));
  for (const double divisor : {3.0, 0.0, 0x1p127, 0x1p-140})
    CHECK(after(exact, a / number(divisor)) == a / number(divisor));
  CHECK(after(exact, a / a) == a / a);
}

TEST_CASE("A variable that occurs twice matches equal expressions") {
  const Expr i = named("i", DType::i32);
  const Expr j = named("j", DType::i32);
  CHECK(after(rule(x - x, 0), (i + j) - (i + j)) == Expr::number(0, DType::i32));
  CHECK(after(rule(x - x, 0), i - j) == i - j);
  CHECK_FALSE((x * 2.5).occurs_in(i * Expr::number(2, DType::i32)));
  CHECK_THROWS_WITH(after(rule(-x, y), -i), Catch::Contains("left side lacks"));
}

TEST_CASE("A plugin's phase lies between the two that it names") {
  static constexpr Phase early{"early", Phase::fuse, Phase::distribute};
  static constexpr Phase later{"later", early, Phase::distribute};
  CHECK((Phase::fuse < early && early < later && later < Phase::distribute));
  CHECK(to_string(later) == "later");
  CHECK_THROWS(Phase("nowhere", Phase::finish, Phase::fuse));
}
