// The derivatives of the special functions, from the NIST Digital Library of Mathematical
// Functions. None is known here by an order or a shape, which a closed form rarely gives.

#include <numbers>

#include <triode/ir/graph_builder.hpp>

#include "scalar_functions.hpp"

namespace triode::scipy {
namespace {

using X = std::span<const Expr>;
/// Of the operands and the result.
using Slope = Expr (*)(X, const Expr&);

template <class... Operands>
Expr f(const char* name, const Operands&... operands) {
  return {special_function(name), {operands...}};
}

Expr number(double value) { return Expr::number(value, DType::f64); }
Expr exp_of(const Expr& x) { return {Prim::exp, {x}}; }
Expr log_of(const Expr& x) { return {Prim::log, {x}}; }
Expr sine(const Expr& x) { return {Prim::sin, {x}}; }
Expr is_zero(const Expr& x) { return {Prim::eq, {x, number(0)}}; }
Expr sign(const Expr& x) { return select(is_zero(x), x, {Prim::copysign, {number(1), x}}); }

Expr gamma_density(const Expr& a, const Expr& x) {
  return exp_of(strong_mul(a - 1, log_of(x)) - x - f("gammaln", a));
}

Expr beta_density(const Expr& a, const Expr& b, const Expr& x) {
  return exp_of(strong_mul(a - 1, log_of(x)) + strong_mul(b - 1, {Prim::log1p, {-x}}) -
                f("betaln", a, b));
}

/// The integrand of an elliptic integral of the second kind.
Expr amplitude(X x) { return {Prim::sqrt, {1 - x[1] * sine(x[0]) * sine(x[0])}}; }

/// By the parameter. Near zero, the closed forms cancel and the first terms of the series serve.
Expr near_zero(const Expr& m, const Expr& series, const Expr& otherwise) {
  return select({Prim::lt, {{Prim::abs, {m}}, number(1e-6)}}, series, otherwise);
}

/// The integrals of the second and the fourth power of the sine.
Expr sines(const Expr& phi, double second, const Expr& fourth) {
  return second * (phi / 2 - sine(2 * phi) / 4) +
         fourth * (0.375 * phi - sine(2 * phi) / 4 + sine(4 * phi) / 32);
}

Expr first_kind_slope(const Expr& phi, const Expr& m, const Expr& first, const Expr& second,
                      const Expr& edge) {
  return near_zero(m, sines(phi, 0.5, 0.75 * m),
                   (second / (1 - m) - first) / (2 * m) - edge / (1 - m));
}

Expr second_kind_slope(const Expr& phi, const Expr& m, const Expr& first, const Expr& second) {
  return near_zero(m, sines(phi, -0.5, -0.25 * m), (second - first) / (2 * m));
}

/// That of 1 / gamma, which at the poles of gamma follows from the reflection formula.
Expr reciprocal_gamma_slope(const Expr& x, const Expr& y) {
  const Expr angle = std::numbers::pi * x;
  const Expr reflected = f("gamma", 1 - x) * Expr(Prim::cos, {angle}) - y * f("digamma", 1 - x);
  return select({Prim::le, {x, number(0)}}, reflected, -y * f("digamma", x));
}

constexpr double half_root_pi = 0.5 / std::numbers::inv_sqrtpi;
constexpr double quarter_turn = std::numbers::pi / 2;

// clang-format off
const std::map<std::pair<std::string_view, std::size_t>, Slope> slopes{
  {{"gamma", 0}, [](X x, const Expr& y) { return y * f("digamma", x[0]); }},
  {{"gammaln", 0}, [](X x, const Expr&) { return f("digamma", x[0]); }},
  {{"gammasgn", 0}, [](X, const Expr&) { return number(0); }},
  {{"rgamma", 0}, [](X x, const Expr& y) { return reciprocal_gamma_slope(x[0], y); }},
  {{"digamma", 0}, [](X x, const Expr&) { return f("polygamma", number(1), x[0]); }},
  {{"polygamma", 1}, [](X x, const Expr&) { return f("polygamma", x[0] + 1, x[1]); }},
  {{"beta", 0}, [](X x, const Expr& y) { return y * (f("digamma", x[0]) - f("digamma", x[0] + x[1])); }},
  {{"beta", 1}, [](X x, const Expr& y) { return y * (f("digamma", x[1]) - f("digamma", x[0] + x[1])); }},
  {{"betaln", 0}, [](X x, const Expr&) { return f("digamma", x[0]) - f("digamma", x[0] + x[1]); }},
  {{"betaln", 1}, [](X x, const Expr&) { return f("digamma", x[1]) - f("digamma", x[0] + x[1]); }},
  {{"erfinv", 0}, [](X, const Expr& y) { return half_root_pi * exp_of(y * y); }},
  {{"erfcinv", 0}, [](X, const Expr& y) { return -half_root_pi * exp_of(y * y); }},
  {{"j0", 0}, [](X x, const Expr&) { return -f("j1", x[0]); }},
  {{"y0", 0}, [](X x, const Expr&) { return -f("y1", x[0]); }},
  {{"i0", 0}, [](X x, const Expr&) { return f("i1", x[0]); }},
  {{"k0", 0}, [](X x, const Expr&) { return -f("k1", x[0]); }},
  {{"j1", 0}, [](X x, const Expr&) { return (f("j0", x[0]) - f("jv", number(2), x[0])) / 2; }},
  {{"i1", 0}, [](X x, const Expr&) { return (f("i0", x[0]) + f("iv", number(2), x[0])) / 2; }},
  {{"y1", 0}, [](X x, const Expr& y) { return f("y0", x[0]) - y / x[0]; }},
  {{"k1", 0}, [](X x, const Expr& y) { return -f("k0", x[0]) - y / x[0]; }},
  {{"i0e", 0}, [](X x, const Expr& y) { return f("i1e", x[0]) - sign(x[0]) * y; }},
  {{"i1e", 0}, [](X x, const Expr& y) { return select(is_zero(x[0]), number(0.5), f("i0e", x[0]) - y * (sign(x[0]) + 1 / x[0])); }},
  {{"k0e", 0}, [](X x, const Expr& y) { return y - f("k1e", x[0]); }},
  {{"k1e", 0}, [](X x, const Expr& y) { return y - f("k0e", x[0]) - y / x[0]; }},
  {{"jv", 1}, [](X x, const Expr&) { return (f("jv", x[0] - 1, x[1]) - f("jv", x[0] + 1, x[1])) / 2; }},
  {{"yv", 1}, [](X x, const Expr&) { return (f("yv", x[0] - 1, x[1]) - f("yv", x[0] + 1, x[1])) / 2; }},
  {{"iv", 1}, [](X x, const Expr&) { return (f("iv", x[0] - 1, x[1]) + f("iv", x[0] + 1, x[1])) / 2; }},
  {{"kv", 1}, [](X x, const Expr&) { return (f("kv", x[0] - 1, x[1]) + f("kv", x[0] + 1, x[1])) / -2; }},
  {{"airy_ai", 0}, [](X x, const Expr&) { return f("airy_ai_prime", x[0]); }},
  {{"airy_bi", 0}, [](X x, const Expr&) { return f("airy_bi_prime", x[0]); }},
  {{"airy_ai_prime", 0}, [](X x, const Expr&) { return x[0] * f("airy_ai", x[0]); }},
  {{"airy_bi_prime", 0}, [](X x, const Expr&) { return x[0] * f("airy_bi", x[0]); }},
  {{"expi", 0}, [](X x, const Expr&) { return exp_of(x[0]) / x[0]; }},
  {{"expn", 0}, [](X, const Expr&) { return number(0); }},
  {{"expn", 1}, [](X x, const Expr& y) { return -select({Prim::lt, {x[0], number(1)}}, y + y / x[1], f("expn", x[0] - 1, x[1])); }},
  {{"gammainc", 1}, [](X x, const Expr&) { return gamma_density(x[0], x[1]); }},
  {{"gammaincc", 1}, [](X x, const Expr&) { return -gamma_density(x[0], x[1]); }},
  {{"gammaincinv", 1}, [](X x, const Expr& y) { return 1 / gamma_density(x[0], y); }},
  {{"gammainccinv", 1}, [](X x, const Expr& y) { return -1 / gamma_density(x[0], y); }},
  {{"betainc", 2}, [](X x, const Expr&) { return beta_density(x[0], x[1], x[2]); }},
  {{"betaincinv", 2}, [](X x, const Expr& y) { return 1 / beta_density(x[0], x[1], y); }},
  {{"ellipk", 0}, [](X x, const Expr& y) { return first_kind_slope(number(quarter_turn), x[0], y, f("ellipe", x[0]), number(0)); }},
  {{"ellipe", 0}, [](X x, const Expr& y) { return second_kind_slope(number(quarter_turn), x[0], f("ellipk", x[0]), y); }},
  {{"ellipkinc", 0}, [](X x, const Expr&) { return 1 / amplitude(x); }},
  {{"ellipeinc", 0}, [](X x, const Expr&) { return amplitude(x); }},
  {{"ellipkinc", 1}, [](X x, const Expr& y) { return first_kind_slope(x[0], x[1], y, f("ellipeinc", x[0], x[1]), sine(2 * x[0]) / (4 * amplitude(x))); }},
  {{"ellipeinc", 1}, [](X x, const Expr& y) { return second_kind_slope(x[0], x[1], f("ellipkinc", x[0], x[1]), y); }},
};
// clang-format on

}  // namespace

std::optional<Expr> special_derivative(const Expr& call, std::size_t operand) {
  const std::string_view name = call.function()->name;
  const auto found = slopes.find({name.substr(name.find('_') + 1), operand});
  return found == slopes.end() ? std::nullopt : std::optional(found->second(call.operands(), call));
}

}  // namespace triode::scipy
