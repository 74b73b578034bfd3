#include "arithmetic.hpp"

#include <limits>
#include <numbers>

namespace triode::dace {
namespace {

DType widened(DType dtype) { return is_inexact(dtype) || size_of(dtype) >= 4 ? dtype : DType::i32; }

DType common_type(const Typed& a, const Typed& b) {
  const DType x = widened(a.dtype());
  const DType y = widened(b.dtype());
  if (is_inexact(x) != is_inexact(y)) return is_inexact(x) ? x : y;
  if (is_inexact(x)) return promote(x, y);
  if (size_of(x) != size_of(y)) return size_of(x) > size_of(y) ? x : y;
  return is_unsigned(x) ? x : y;
}

/// Both in their common type. Integers that need no data stay symbolic.
std::pair<Typed, Typed> balanced(const Typed& a, const Typed& b) {
  const DType type = common_type(a, b);
  const bool plain = type == DType::i32 && a.expr.symbolic() && b.expr.symbolic();
  const auto as_common = [&](const Typed& x) {
    return Typed{x.expr.cast(plain ? DType::i64 : type), plain};
  };
  return {as_common(a), as_common(b)};
}

Expr real_valued(const Typed& x) {
  return is_inexact(x.dtype()) ? x.expr : x.expr.cast(DType::f64);
}

Expr truncating_remainder(const Expr& a, const Expr& b) {
  if (!a.symbolic() || !b.symbolic()) return {Prim::fmod, {a, b}};
  const Sym size = max(*b.symbolic(), -*b.symbolic());
  const Sym& x = *a.symbolic();
  return Expr(select(x >= 0, mod(x, size), -mod(-x, size)));
}

Expr truncating_quotient(const Expr& a, const Expr& b) {
  if (a.symbolic() && b.symbolic() && b.symbolic()->constant() > 0) {
    const Sym& x = *a.symbolic();
    return Expr(select(x >= 0, floor_div(x, *b.symbolic()), -floor_div(-x, *b.symbolic())));
  }
  return {Prim::floor_div, {is_unsigned(a.dtype()) ? a : a - truncating_remainder(a, b), b}};
}

Typed power(const Typed& base, const Typed& exponent) {
  const auto count = exponent.expr.symbolic() ? exponent.expr.symbolic()->constant() : std::nullopt;
  if (count >= 0 && count <= 8) {
    const Typed factor = balanced(base, base).first;
    Expr total = Expr::number(1, factor.expr.dtype());
    for (std::int64_t k = 0; k < *count; ++k) total = k == 0 ? factor.expr : total * factor.expr;
    return {total, factor.plain_int};
  }
  const auto [x, y] = balanced(base, exponent);
  if (!is_inexact(x.dtype()) && count < 0)
    return {Expr(Prim::pow, {real_valued(x), real_valued(y)})};
  return {Expr(Prim::pow, {x.expr, y.expr}), x.plain_int};
}

Typed apply(const Builder& builder, Prim prim, const Typed& a, const Typed& b) {
  const auto [x, y] = balanced(a, b);
  if (!accepts(prim, x.expr.dtype()))
    builder.refuse("'{}' is not defined for {}", prim, numpy_name(x.dtype()));
  const Expr result(prim, {x.expr, y.expr});
  return {result, x.plain_int && result.dtype() == DType::i64};
}

std::optional<Prim> primitive_named(const std::string& name) {
  static const std::map<std::string, Prim, std::less<>> others{
      {"arcsin", Prim::asin},      {"arccos", Prim::acos},   {"arctan", Prim::atan},
      {"arcsinh", Prim::asinh},    {"arccosh", Prim::acosh}, {"arctanh", Prim::atanh},
      {"arctan2", Prim::atan2},    {"ceiling", Prim::ceil},  {"fabs", Prim::abs},
      {"Abs", Prim::abs},          {"absolute", Prim::abs},  {"gamma", Prim::tgamma},
      {"Min", Prim::min},          {"Max", Prim::max},       {"minimum", Prim::min},
      {"maximum", Prim::max},      {"py_mod", Prim::mod},    {"py_floor", Prim::floor_div},
      {"np_float_pow", Prim::pow}, {"re", Prim::real},       {"im", Prim::imag}};
  const std::optional<Prim> own = parse_prim(name);
  if (own == Prim::abs || own == Prim::fmod || own == Prim::signbit ||
      (own >= Prim::min && own <= Prim::gcd) || own >= Prim::real)
    return own;
  return others.contains(name) ? std::optional(others.at(name)) : std::nullopt;
}

std::optional<Typed> function_of_one(const std::string& name, const Typed& x) {
  const Expr& value = x.expr;
  const auto number = [&](double constant) {
    return Expr::number(constant, real_valued(x).dtype());
  };
  const Expr infinity =
      Expr::number(std::numeric_limits<double>::infinity(), real_type(real_valued(x).dtype()));
  if (name == "int" || name == "float" || name == "complex")
    return Typed{converted(x, name == "int"     ? DType::i32
                              : name == "float" ? DType::f32
                                                : DType::c128)};
  if (const auto dtype = parse_dtype(name == "bool_" ? "bool" : name))
    return Typed{converted(x, *dtype)};
  if (name == "conj" || name == "conjugate")
    return is_complex(x.dtype())
               ? Typed{{Prim::complex, {{Prim::real, {value}}, -Expr(Prim::imag, {value})}}}
               : x;
  if ((name == "real" || name == "re") && !is_complex(x.dtype())) return x;
  if ((name == "imag" || name == "im") && !is_complex(x.dtype()))
    return Typed{Expr::number(0, value.dtype())};
  if (name == "isnan") return Typed{{Prim::ne, {value, value}}};
  if (name == "isinf") return Typed{{Prim::eq, {{Prim::abs, {real_valued(x)}}, infinity}}};
  if (name == "isfinite") return Typed{{Prim::lt, {{Prim::abs, {real_valued(x)}}, infinity}}};
  if (name == "reciprocal") return Typed{number(1) / real_valued(x)};
  if (name == "deg2rad" || name == "radians")
    return Typed{real_valued(x) * number(std::numbers::pi / 180)};
  if (name == "rad2deg" || name == "degrees")
    return Typed{real_valued(x) * number(180 / std::numbers::pi)};
  if (name == "round" && !is_complex(x.dtype()))
    return Typed{
        {Prim::trunc,
         {real_valued(x) + Expr(Prim::copysign, {Expr(Prim::nextafter, {number(0.5), number(0)}),
                                                 real_valued(x)})}}};
  if (name == "sign" && !is_complex(x.dtype())) {
    const Expr zero = Expr::number(0, value.dtype());
    const auto counts = [](const Expr& holds) { return holds.cast(DType::i32); };
    return Typed{
        (counts({Prim::lt, {zero, value}}) - counts({Prim::lt, {value, zero}})).cast(value.dtype()),
        x.plain_int};
  }
  return std::nullopt;
}

}  // namespace

Expr truth(const Typed& value) {
  const DType type = value.expr.dtype();
  return type == DType::b8 ? value.expr : Expr(Prim::ne, {value.expr, Expr::number(0, type)});
}

Expr converted(const Typed& value, DType dtype) {
  return dtype == DType::b8 ? truth(value) : value.expr.cast(dtype);
}

Typed unary(const Builder& builder, const std::string& sign, const Typed& a) {
  if (sign == "not") return {~truth(a)};
  const Typed x = balanced(a, a).first;
  if (sign == "~" && is_inexact(x.dtype()))
    builder.refuse("'~' is not defined for {}", numpy_name(x.dtype()));
  return {sign == "-" ? -x.expr : sign == "~" ? ~x.expr : x.expr, x.plain_int};
}

Typed binary(const Builder& builder, const std::string& sign, const Typed& a, const Typed& b) {
  static const std::map<std::string, Prim, std::less<>> direct{
      {"+", Prim::add},    {"-", Prim::sub},     {"*", Prim::mul}, {"&", Prim::bit_and},
      {"|", Prim::bit_or}, {"^", Prim::bit_xor}, {"==", Prim::eq}, {"!=", Prim::ne},
      {"<", Prim::lt},     {"<=", Prim::le},     {"is", Prim::eq}, {"is not", Prim::ne}};
  if (direct.contains(sign)) return apply(builder, direct.at(sign), a, b);
  if (sign == ">" || sign == ">=") return apply(builder, sign == ">" ? Prim::lt : Prim::le, b, a);
  if (sign == "**") return power(a, b);
  if (sign == "<<" || sign == ">>") {
    const DType type = widened(a.dtype());
    return apply(builder, sign == "<<" ? Prim::shl : Prim::shr, {a.expr.cast(type)},
                 {b.expr.cast(type)});
  }
  if (sign != "/" && sign != "//" && sign != "%")
    builder.refuse("a tasklet cannot use the operator '{}'", sign);
  const auto [x, y] = balanced(a, b);
  if (!is_inexact(x.dtype()))
    return {
        sign == "%" ? truncating_remainder(x.expr, y.expr) : truncating_quotient(x.expr, y.expr),
        x.plain_int};
  if (sign == "%") return apply(builder, Prim::fmod, x, y);
  return sign == "/" ? Typed{x.expr / y.expr} : *function(builder, "floor", {{x.expr / y.expr}});
}

Typed choice(const Expr& condition, const Typed& a, const Typed& b) {
  if (a.expr.dtype() == b.expr.dtype() && a.plain_int == b.plain_int)
    return {select(condition, a.expr, b.expr), a.plain_int};
  const auto [x, y] = balanced(a, b);
  return {select(condition, x.expr, y.expr), x.plain_int};
}

std::optional<Typed> function(const Builder& builder, const std::string& name,
                              const std::vector<Typed>& x) {
  if (x.size() == 1)
    if (std::optional<Typed> special = function_of_one(name, x[0])) return special;
  if (x.size() == 2) {
    if (name == "pow" || name == "ipow" || name == "power") return power(x[0], x[1]);
    if (name == "int_floor" || name == "Mod")
      return binary(builder, name == "Mod" ? "%" : "/", x[0], x[1]);
    if (name == "int_ceil")
      return binary(builder, "/",
                    binary(builder, "-", binary(builder, "+", x[0], x[1]), Typed::integer(1)),
                    x[1]);
    if (const auto dtype = parse_dtype(name == "complex" ? "complex128" : name);
        dtype && is_complex(*dtype))
      return Typed{{Prim::complex,
                    {converted(x[0], real_type(*dtype)), converted(x[1], real_type(*dtype))}}};
  }
  const std::optional<Prim> prim = primitive_named(name);
  if (!prim || x.empty()) return std::nullopt;
  if (prim == Prim::min || prim == Prim::max) {
    Typed best = x[0];
    for (const Typed& next : std::span(x).subspan(1)) best = apply(builder, *prim, best, next);
    return best;
  }
  if (std::ssize(x) != arity(*prim)) builder.refuse("'{}' takes {} arguments", name, arity(*prim));
  std::vector<Expr> operands;
  const auto [first, last] = balanced(x.front(), x.back());
  for (const Typed& operand : {first, last})
    if (operands.size() < x.size())
      operands.push_back(accepts(*prim, operand.expr.dtype()) && name != "np_float_pow"
                             ? operand.expr
                             : real_valued(operand));
  if (!accepts(*prim, operands[0].dtype()))
    builder.refuse("'{}' is not defined for {}", name, numpy_name(first.dtype()));
  const Expr result(*prim, std::move(operands));
  return Typed{result, first.plain_int && result.dtype() == DType::i64};
}

}  // namespace triode::dace
