#include "slopes.hpp"

#include <cmath>
#include <numbers>

#include <triode/ir/graph_builder.hpp>

#include "marks.hpp"

namespace triode::gradients {
namespace {

Expr number_like(const Expr& other, double value) { return Expr::number(value, other.dtype()); }
Expr of(Prim prim, const Expr& x) { return {prim, {x}}; }
Expr is(Prim comparison, const Expr& a, const Expr& b) { return {comparison, {a, b}}; }

/// Zero at zero, and NaN for NaN.
Expr sign_of(const Expr& x) {
  const Expr none = number_like(x, 0);
  return select(is(Prim::lt, none, x), number_like(x, 1),
                select(is(Prim::lt, x, none), number_like(x, -1), x * 0.0));
}

/// Of a maximum or a minimum. A tie is shared.
Expr share_of(const Expr& own, const Expr& other, Prim prim) {
  const bool greatest = prim == Prim::max || prim == Prim::fmax;
  const Expr& missing = prim == Prim::max || prim == Prim::min ? own : other;
  const Expr wins = select(greatest ? is(Prim::lt, other, own) : is(Prim::lt, own, other),
                           number_like(own, 1), is(Prim::ne, missing, missing).cast(own.dtype()));
  return select(is(Prim::eq, own, other), number_like(own, 0.5), wins);
}

/// By reflection, recurrence and the asymptotic series. As it is made of primitives, it has
/// derivatives of its own and runs on any backend.
Expr digamma_of(const Expr& given) {
  constexpr int shift = 10;
  constexpr std::array series{-1.0 / 12,  691.0 / 32760, -1.0 / 132, 1.0 / 240,
                              -1.0 / 252, 1.0 / 120,     -1.0 / 12};
  const Expr x = given.cast(DType::f64);
  const Expr reflects = is(Prim::lt, x, number_like(x, 0));
  const Expr positive = select(reflects, 1.0 - x, x);
  const Expr far = positive + shift;
  Expr sum = number_like(x, 0);
  for (const double coefficient : series) sum = (sum + coefficient) / (far * far);
  sum = sum + of(Prim::log, far) - 0.5 / far;
  for (int k = shift - 1; k >= 0; --k) sum = sum - 1.0 / (positive + k);
  const Expr angle = std::numbers::pi * (x - of(Prim::floor, x));
  return select(reflects, sum - std::numbers::pi / of(Prim::tan, angle), sum).cast(given.dtype());
}

Expr power_slope(const Expr& y, std::size_t k) {
  const Expr &base = y.operand(0), &exponent = y.operand(1);
  if (k == 1) return strong_mul(y, of(Prim::log, base));
  const Expr lower = exponent - 1.0;
  if (lower == number_like(y, 1)) return exponent * base;
  const Expr power(Prim::pow, {base, lower});
  return exponent.constant() && exponent != number_like(y, 0) ? exponent * power
                                                              : strong_mul(exponent, power);
}

Expr extension_slope(const Expr& y, std::size_t k) {
  const ScalarFunction& function = *y.function();
  const auto slope = function.derivative ? function.derivative(y, k) : std::nullopt;
  if (!slope) fail("'{}' has no derivative by its operand {}", function.name, k + 1);
  return slope->cast(y.dtype());
}

/// Of a function of real numbers, or a holomorphic one.
Expr slope_of(const Expr& y, std::size_t k) {
  const Expr &a = y.operands().front(), &b = y.operands().back();
  const Expr& other = k == 0 ? b : a;
  const auto root = [](const Expr& x) { return of(Prim::sqrt, x); };
  switch (y.prim()) {
    case Prim::add:
    case Prim::nextafter: return number_like(y, 1);
    case Prim::sub: return number_like(y, k == 0 ? 1 : -1);
    case Prim::neg: return number_like(y, -1);
    case Prim::mul:
    case Prim::strong_mul: return other;
    case Prim::div: return k == 0 ? 1.0 / b : -strong_mul(y, 1.0 / b);
    case Prim::mod: return k == 0 ? number_like(y, 1) : -Expr(Prim::floor_div, {a, b});
    case Prim::fmod: return k == 0 ? number_like(y, 1) : -of(Prim::rint, (a - y) / b);
    case Prim::pow: return power_slope(y, k);
    case Prim::abs: return sign_of(a);
    case Prim::copysign: return sign_of(a) * Expr(Prim::copysign, {number_like(y, 1), b});
    case Prim::min:
    case Prim::max:
    case Prim::fmin:
    case Prim::fmax: return share_of(y.operand(k), other, y.prim());
    case Prim::sqrt: return 0.5 / y;
    case Prim::cbrt: return 1.0 / (3.0 * y * y);
    case Prim::exp: return y;
    case Prim::exp2: return std::numbers::ln2 * y;
    case Prim::expm1: return of(Prim::exp, a);
    case Prim::log: return 1.0 / a;
    case Prim::log2: return std::numbers::log2e / a;
    case Prim::log10: return std::numbers::log10e / a;
    case Prim::log1p: return 1.0 / (1.0 + a);
    case Prim::sin: return of(Prim::cos, a);
    case Prim::cos: return -of(Prim::sin, a);
    case Prim::tan: return 1.0 + y * y;
    case Prim::asin: return 1.0 / root((1.0 - a) * (1.0 + a));
    case Prim::acos: return -1.0 / root((1.0 - a) * (1.0 + a));
    case Prim::atan: return 1.0 / (1.0 + a * a);
    case Prim::sinh: return of(Prim::cosh, a);
    case Prim::cosh: return of(Prim::sinh, a);
    case Prim::tanh: return (1.0 - y) * (1.0 + y);
    case Prim::asinh: return 1.0 / root(1.0 + a * a);
    case Prim::acosh: return 1.0 / (root(a - 1.0) * root(a + 1.0));
    case Prim::atanh: return 1.0 / ((1.0 - a) * (1.0 + a));
    case Prim::atan2: return strong_mul(k == 0 ? b : -a, 1.0 / (a * a + b * b));
    case Prim::hypot: return strong_mul(y.operand(k), 1.0 / y);
    case Prim::erf: return 2 * std::numbers::inv_sqrtpi * of(Prim::exp, -(a * a));
    case Prim::erfc: return -2 * std::numbers::inv_sqrtpi * of(Prim::exp, -(a * a));
    case Prim::tgamma: return y * digamma_of(a);
    case Prim::lgamma: return digamma_of(a);
    default: return extension_slope(y, k);
  }
}

Expr scaled(const Expr& derivative, const Expr& slope) {
  const std::optional<Scalar> known = slope.constant();
  if (slope == number_like(slope, 1)) return derivative;
  if (slope == number_like(slope, -1)) return -derivative;
  const bool is_tame = known && std::isnormal(std::hypot(known->real, known->imag));
  return is_tame ? derivative * slope : strong_mul(derivative, slope);
}

Expr from_parts(const Expr& real, const Expr& imaginary) {
  return {Prim::complex, {real, imaginary}};
}

/// z / |z|, or zero.
Expr direction_of(const Expr& modulus) {
  const Expr& z = modulus.operand(0);
  return from_parts(strong_mul(of(Prim::real, z), 1.0 / modulus),
                    strong_mul(of(Prim::imag, z), 1.0 / modulus));
}

/// A selection is its own transpose.
Expr selected(const Expr& node, std::size_t k, const Expr& derivative, const Recall& recall) {
  const Expr none = number_like(derivative, 0);
  return select(recall(node.operand(0)), k == 1 ? derivative : none, k == 1 ? none : derivative);
}

bool is_modulus(const Expr& node) {
  return node.is(Prim::abs) && is_complex(node.operand(0).dtype());
}

}  // namespace

bool passes_derivative(const Expr& node, std::size_t operand, int level) {
  if (!is_inexact(node.dtype()) || !is_inexact(node.operand(operand).dtype())) return false;
  if (const std::optional<int> marked = surrogate_level(node))
    return operand == (marked == level || marked == every_level ? 1 : 0);
  switch (node.prim()) {
    case Prim::floor:
    case Prim::ceil:
    case Prim::trunc:
    case Prim::rint:
    case Prim::floor_div: return false;
    case Prim::copysign:
    case Prim::nextafter: return operand == 0;
    default: return true;
  }
}

Expr push_forward(const Expr& node, std::size_t k, const Expr& tangent, const Recall& recall) {
  if (surrogate_level(node)) return tangent;
  if (is_modulus(node)) {
    const Expr direction = recall(direction_of(node));
    return strong_mul(of(Prim::real, tangent), of(Prim::real, direction)) +
           strong_mul(of(Prim::imag, tangent), of(Prim::imag, direction));
  }
  const Expr none = number_like(tangent, 0);
  switch (node.prim()) {
    case Prim::select: return selected(node, k, tangent, recall);
    case Prim::cast: return tangent.cast(derivative_type(node.dtype()));
    case Prim::real:
    case Prim::imag: return of(node.prim(), tangent);
    case Prim::complex: return k == 0 ? from_parts(tangent, none) : from_parts(none, tangent);
    default: return scaled(tangent.cast(node.dtype()), recall(slope_of(node, k)));
  }
}

Expr pull_back(const Expr& node, std::size_t k, const Expr& adjoint, const Recall& recall) {
  if (surrogate_level(node)) return adjoint;
  if (is_modulus(node)) {
    const Expr direction = recall(direction_of(node));
    return from_parts(strong_mul(adjoint, of(Prim::real, direction)),
                      strong_mul(adjoint, of(Prim::imag, direction)));
  }
  const DType wanted = derivative_type(node.operand(k).dtype());
  const Expr none = number_like(adjoint, 0);
  switch (node.prim()) {
    case Prim::select: return selected(node, k, adjoint, recall);
    case Prim::cast: return adjoint.cast(wanted);
    case Prim::real: return from_parts(adjoint, none);
    case Prim::imag: return from_parts(none, adjoint);
    case Prim::complex: return of(k == 0 ? Prim::real : Prim::imag, adjoint);
    default: {
      const Expr slope = recall(slope_of(node, k));
      const bool is_real = slope.constant() && slope.constant()->imag == 0;
      return scaled(adjoint, is_real ? slope : conjugate(slope)).cast(wanted);
    }
  }
}

Expr SharedValues::operator()(const Expr& expr) {
  constexpr int worth_holding = 8;
  return expr.transform([&](const Expr& part) {
    if (part.cost() < worth_holding) return part;
    const auto known = std::ranges::find(held_, part, &std::pair<Expr, Expr>::first);
    if (known != held_.end()) return known->second;
    return held_.emplace_back(part, Expr(draft_.variable("t", part))).second;
  });
}

}  // namespace triode::gradients
