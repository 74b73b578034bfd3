// Symbolic integers and facts. Random expressions are evaluated beside plain arithmetic, and every
// proof is checked against all the points of a small box.

#include <catch2/catch.hpp>
#include <random>

#include <triode/analysis/facts.hpp>
#include <triode/support/integer.hpp>

namespace {
using namespace triode;

using Point = std::array<std::int64_t, 3>;

/// An expression, and the same thing computed without any simplification.
struct Sample {
  Sym sym;
  std::function<std::int64_t(const Point&)> value;
};

class Generator {
 public:
  explicit Generator(int seed) : random_(seed) {}

  std::int64_t at(const Sym& sym, const Point& point) const {
    return sym.evaluate([&](const Symbol& s) {
      return point.at(std::ranges::find(symbols_, s) - symbols_.begin());
    });
  }

  Sample integer(int depth) {
    const int kind = below(depth == 0 ? 2 : 11);
    const std::int64_t n = below(9) - 4;
    if (kind == 0) return {n, [n](auto&) { return n; }};
    if (kind == 1) return {symbols_.at((n + 4) % 3), [n](auto& p) { return p.at((n + 4) % 3); }};
    const Sample a = integer(depth - 1);
    const Sample b = integer(depth - 1);
    const auto both = [&](const Sym& sym, auto f) {
      return Sample{sym, [=](auto& p) { return f(a.value(p), b.value(p)); }};
    };
    const std::int64_t divisor = n == 0 ? 5 : n;
    switch (kind) {
      case 2:
      case 3: return both(a.sym + b.sym, std::plus{});
      case 4: return both(a.sym - b.sym, std::minus{});
      case 5: return both(a.sym * b.sym, std::multiplies{});
      case 6:
        return both(floor_div(a.sym, divisor),
                    [=](auto x, auto) { return integer::floor_div(x, divisor); });
      case 7:
        return both(mod(a.sym, divisor), [=](auto x, auto) { return integer::mod(x, divisor); });
      case 8: return both(min(a.sym, b.sym), [](auto x, auto y) { return std::min(x, y); });
      case 9: return both(max(a.sym, b.sym), [](auto x, auto y) { return std::max(x, y); });
      default: break;
    }
    const Sample c = condition(depth - 1);
    return {select(c.sym, a.sym, b.sym),
            [=](auto& p) { return c.value(p) != 0 ? a.value(p) : b.value(p); }};
  }

  Sample condition(int depth) {
    const int kind = below(depth == 0 ? 3 : 6);
    const Sample a = kind < 3 ? integer(depth) : condition(depth - 1);
    const Sample b = kind < 3 ? integer(depth) : condition(depth - 1);
    const auto both = [&](const Sym& sym, auto f) {
      return Sample{sym, [=](auto& p) -> std::int64_t { return f(a.value(p), b.value(p)); }};
    };
    switch (kind) {
      case 0: return both(a.sym < b.sym, std::less{});
      case 1: return both(a.sym >= b.sym, std::greater_equal{});
      case 2: return both(equal(a.sym, b.sym), std::equal_to{});
      case 3: return both(a.sym && b.sym, std::logical_and{});
      case 4: return both(a.sym || b.sym, std::logical_or{});
      default: return both(!a.sym, [](auto x, auto) { return x == 0; });
    }
  }

 private:
  int below(int n) { return static_cast<int>(random_() % n); }

  std::mt19937 random_;
  std::array<Symbol, 3> symbols_{Symbol("x"), Symbol("y"), Symbol("z")};
};

bool everywhere(const std::function<bool(const Point&)>& holds) {
  for (int k = 0; k < 7 * 7 * 7; ++k)
    if (!holds({k % 7 - 3, k / 7 % 7 - 3, k / 49 - 3})) return false;
  return true;
}

TEST_CASE("equal polynomials have one form") {
  const Sym n = Symbol("N");
  const Sym m = Symbol("M");
  CHECK((n + 1) * (n - 1) == n * n - 1);
  CHECK(floor_div(4 * n + 6, 2) == 2 * n + 3);
  CHECK(floor_div(n * m, m) != n);
  CHECK(Facts().with(m > 0).simplify(floor_div(n * m, m)) == n);
  CHECK(mod(6 * n + 7, 3) == 1);
  CHECK(min(n, n + 1) == n);
  CHECK((!(n < m)) == (m <= n));
  CHECK(to_string(m * n - 2 * n + 1) == "M * N - 2 * N + 1");
}

TEST_CASE("a symbol is its definition, not its name") {
  CHECK(Sym(Symbol("i")) != Sym(Symbol("i")));
}

TEST_CASE("simplification keeps the value of random expressions") {
  for (int seed = 0; seed < 300; ++seed) {
    Generator generator(seed);
    const Sample sample = generator.integer(4);
    INFO("seed " << seed << ": " << to_string(sample.sym));
    CHECK(
        everywhere([&](const Point& p) { return generator.at(sample.sym, p) == sample.value(p); }));
  }
}

TEST_CASE("whatever is proved is true") {
  int proofs = 0;
  for (int seed = 0; seed < 400; ++seed) {
    Generator generator(seed);
    const Sample first = generator.condition(1);
    const Sample second = generator.condition(0);
    const Sample goal = generator.condition(2);
    const Sample term = generator.integer(3);
    const Facts facts = Facts().with(first.sym).with(second.sym);
    const bool proved = facts.proves(goal.sym);
    const Sym simple = facts.simplify(term.sym);
    proofs += proved && !goal.sym.constant() ? 1 : 0;
    INFO("seed " << seed);
    CHECK(everywhere([&](const Point& p) {
      return first.value(p) == 0 || second.value(p) == 0 ||
             ((!proved || goal.value(p) != 0) && generator.at(simple, p) == term.value(p));
    }));
  }
  CHECK(proofs > 10);
}

TEST_CASE("facts reason about ranges, tiles, products and parity") {
  const Sym n = Symbol("N");
  const Sym m = Symbol("M");
  const Dim i{Symbol("i"), 0, n};
  const Dim j{Symbol("j"), 0, m};
  const Facts inside = Facts().with(m >= 0).with({i, j});
  CHECK(inside.proves(i.index * m + j.index < n * m));
  CHECK(inside.refutes(equal(2 * Sym(i.index), 2 * Sym(j.index) + 1)));
  CHECK_FALSE(inside.proves(Sym(i.index) < m));
  CHECK_FALSE(inside.refutes(Sym(i.index) < m));
  const auto [tiles, points] = strip_mine(i, 32);
  CHECK(Facts().with({tiles, points}).proves(i.contains(i.index)));
}

}  // namespace
