// The math module. Its functions raise where NumPy's give NaN or infinity.

#include <limits>
#include <numbers>

#include "../evaluator/evaluator.hpp"
#include "../numbers/arithmetic.hpp"
#include "../numbers/integer.hpp"
#include "builtins.hpp"

namespace triode::python {
namespace {

using Args = std::span<const Value>;

constexpr double infinity = std::numeric_limits<double>::infinity();

Expr real(Tracer& t, const Value& value) {
  if (value.as<std::string>()) t.raise("TypeError", "a real number is needed, not a string");
  return t.call("builtins.float", {value}).as<Number>()->expr;
}

Expr number(double value) { return Expr::number(value, DType::f64); }
Expr is_nan(const Expr& x) { return {Prim::ne, {x, x}}; }
Expr is_inf(const Expr& x) { return {Prim::eq, {Expr(Prim::abs, {x}), number(infinity)}}; }

/// What can go wrong: a NaN from numbers, and an infinity from finite ones.
/// With `both`, an infinity is a pole or an overflow according to the operand.
enum class Hazard : std::uint8_t { none, domain, pole, overflow, both };

struct MathFunction {
  Prim prim;
  Hazard hazard;
};

const std::map<std::string_view, MathFunction> functions{
    {"sqrt", {Prim::sqrt, Hazard::domain}},       {"cbrt", {Prim::cbrt, Hazard::none}},
    {"exp", {Prim::exp, Hazard::overflow}},       {"exp2", {Prim::exp2, Hazard::overflow}},
    {"expm1", {Prim::expm1, Hazard::overflow}},   {"log1p", {Prim::log1p, Hazard::pole}},
    {"sin", {Prim::sin, Hazard::domain}},         {"cos", {Prim::cos, Hazard::domain}},
    {"tan", {Prim::tan, Hazard::domain}},         {"asin", {Prim::asin, Hazard::domain}},
    {"acos", {Prim::acos, Hazard::domain}},       {"atan", {Prim::atan, Hazard::none}},
    {"sinh", {Prim::sinh, Hazard::overflow}},     {"cosh", {Prim::cosh, Hazard::overflow}},
    {"tanh", {Prim::tanh, Hazard::none}},         {"asinh", {Prim::asinh, Hazard::none}},
    {"acosh", {Prim::acosh, Hazard::domain}},     {"atanh", {Prim::atanh, Hazard::pole}},
    {"atan2", {Prim::atan2, Hazard::none}},       {"erf", {Prim::erf, Hazard::none}},
    {"erfc", {Prim::erfc, Hazard::none}},         {"gamma", {Prim::tgamma, Hazard::both}},
    {"lgamma", {Prim::lgamma, Hazard::both}},     {"fabs", {Prim::abs, Hazard::none}},
    {"copysign", {Prim::copysign, Hazard::none}}, {"fmod", {Prim::fmod, Hazard::domain}},
    {"pow", {Prim::pow, Hazard::both}},
};

Expr checked(Tracer& t, MathFunction function, Args values) {
  std::vector<Expr> operands;
  Expr any_nan = Expr::condition(0);
  Expr any_inf = any_nan;
  for (const Value& value : values) {
    operands.push_back(t.hold(real(t, value)));
    any_nan = any_nan | is_nan(operands.back());
    any_inf = any_inf | is_inf(operands.back());
  }
  Expr result = t.hold(float_function(t, function.prim, operands));
  if (function.hazard != Hazard::none)
    t.require(~is_nan(result) | any_nan, "ValueError", "math domain error");
  if (function.hazard == Hazard::pole)
    t.require(~is_inf(result) | any_inf, "ValueError", "math domain error");
  if (function.hazard == Hazard::both) {
    const Expr pole(function.prim == Prim::pow ? Prim::eq : Prim::le, {operands[0], number(0)});
    t.require(~is_inf(result) | any_inf | ~pole, "ValueError", "math domain error");
  }
  if (function.hazard == Hazard::overflow || function.hazard == Hazard::both)
    t.require(~is_inf(result) | any_inf, "OverflowError", "math range error");
  return result;
}

/// An int that is too large for a float still has a logarithm.
Expr logarithm(Tracer& t, Prim prim, const Value& value) {
  const auto* n = value.as<Integer>();
  if (!n || n->truncation || n->range.certain().magnitude() < 0x1p1023L)
    return checked(t, {prim, Hazard::pole}, {&value, 1});
  const auto [fraction, exponent] = scaled_down(static_cast<Evaluator&>(t), *n);
  const Expr rest = checked(t, {prim, Hazard::pole}, std::vector<Value>{Number{fraction, true}});
  return rest + float_function(t, prim, {number(2)}) * exponent;
}

Native logarithm(Prim prim) {
  return {"x, /", [prim](Tracer& t, Args a) -> Value {
            return Number{logarithm(t, prim, a[0]), true};
          }};
}

Value log(Tracer& t, Args a) {
  const auto natural = [&](std::size_t k) -> Value {
    return Number{logarithm(t, Prim::log, a[k]), true};
  };
  if (a[1].is_none()) return natural(0);
  const Value top = natural(0);
  return static_cast<Evaluator&>(t).binary("/", top, natural(1));
}

Native formula(Expr (*of)(const Expr&)) {
  return {"x, /", [of](Tracer& t, Args a) -> Value {
            return Number{of(t.hold(real(t, a[0]))), true};
          }};
}

Value product(Tracer& t, Args a) { return t.call("prelude.prod", {a[0], a[1]}); }

}  // namespace

std::optional<Functions::Definition> math_definition(const std::string& name) {
  using std::numbers::pi;
  static const std::map<std::string_view, Functions::Definition> others{
      {"pi", Value::real(pi)},
      {"tau", Value::real(2 * pi)},
      {"e", Value::real(std::numbers::e)},
      {"inf", Value::real(infinity)},
      {"nan", Value::real(std::numeric_limits<double>::quiet_NaN())},
      {"log", Native{"x, base=None, /", log}},
      {"log2", logarithm(Prim::log2)},
      {"log10", logarithm(Prim::log10)},
      {"prod", Native{"iterable, /, *, start=1", product}},
      {"isnan", formula(is_nan)},
      {"isinf", formula(is_inf)},
      {"isfinite", formula([](const Expr& x) { return ~(is_nan(x) | is_inf(x)); })},
      {"degrees", formula([](const Expr& x) { return x * number(180 / pi); })},
      {"radians", formula([](const Expr& x) { return x * number(pi / 180); })},
  };
  if (const auto found = others.find(name); found != others.end()) return found->second;
  const auto found = functions.find(name);
  if (found == functions.end()) return std::nullopt;
  return Native{arity(found->second.prim) == 1 ? "x, /" : "x, y, /",
                [function = found->second](Tracer& t, Args a) -> Value {
                  return Number{checked(t, function, a), true};
                }};
}

}  // namespace triode::python
