// Arithmetic on Python's own numbers. Unlike NumPy's it raises, where NumPy warns and goes on.

#include <cmath>

#include "evaluator.hpp"

namespace triode::python {
namespace {

Expr zero(DType dtype) { return Expr::number(0, dtype); }

Expr non_zero(const Expr& value) { return {Prim::ne, {value, zero(value.dtype())}}; }

/// Integers are 64 bits wide. Where constants show that this is too few, say so.
void refuse_overflow(Evaluator& evaluator, Prim prim, const Expr& a, const Expr& b) {
  if (a.dtype() != DType::i64 || !a.constant() || !b.constant()) return;
  const long double x = a.constant()->integer;
  const long double y = b.constant()->integer;
  const long double exact = prim == Prim::pow   ? std::pow(x, y)
                            : prim == Prim::shl ? x * std::pow(2.0L, y)
                            : prim == Prim::mul ? x * y
                            : prim == Prim::add ? x + y
                            : prim == Prim::sub ? x - y
                                                : 0;
  if (exact >= 0x1p63L || exact < -0x1p63L)
    evaluator.refuse("this integer needs more than 64 bits; compute it as a float");
}

Expr integer_power(Evaluator& evaluator, const Expr& base, const Expr& exponent) {
  const std::int64_t small = exponent.constant() ? exponent.constant()->integer : 5;
  if (small > 4) {
    refuse_overflow(evaluator, Prim::pow, base, exponent);
    return {Prim::pow, {base, exponent}};
  }
  Expr result = Expr(Sym(1));
  for (std::int64_t k = 0; k < small; ++k) {
    refuse_overflow(evaluator, Prim::mul, result, base);
    result = result * base;
  }
  return result;
}

Expr inexact_power(Evaluator& evaluator, const Expr& base, const Expr& exponent) {
  if (is_float(base.dtype())) {
    const Expr nothing = zero(DType::f64);
    evaluator.require(~(Expr(Prim::lt, {exponent, nothing}) & ~non_zero(base)), "ZeroDivisionError",
                      "0.0 cannot be raised to a negative power");
    const Expr fractional(Prim::lt, {Expr(Prim::floor, {exponent}), exponent});
    evaluator.require(~(fractional & Expr(Prim::lt, {base, nothing})), "ValueError",
                      "a negative float to a fractional power is complex; make the base complex");
  }
  return {Prim::pow, {base, exponent}};
}

Value power(Evaluator& evaluator, const Expr& base, const Expr& exponent) {
  const auto inexact = [&]() -> Value {
    const DType type = promote(base.dtype(), DType::f64);
    return Number{inexact_power(evaluator, base.cast(type), exponent.cast(type)), true};
  };
  if (base.dtype() != DType::i64) return inexact();
  const auto exact = [&]() -> Value {
    return Number{integer_power(evaluator, base, exponent), true};
  };
  const Expr whole(Prim::le, {zero(DType::i64), exponent});
  if (evaluator.is_in_dialect() && exponent.symbolic() && !exponent.constant())
    evaluator.require(whole, "ValueError", "a symbol that is an exponent cannot be negative");
  return whole.symbolic() && evaluator.assure(*whole.symbolic())
             ? exact()
             : evaluator.choose(whole, exact, inexact);
}

Expr shift(Evaluator& evaluator, Prim prim, const Expr& value, const Expr& count) {
  evaluator.require(Expr(Prim::le, {zero(DType::i64), count}), "ValueError",
                    "negative shift count");
  refuse_overflow(evaluator, prim, value, count);
  const std::optional<Scalar> places = count.constant();
  if (!value.symbolic() || !places || places->integer > 30) return {prim, {value, count}};
  return {prim == Prim::shl ? Prim::mul : Prim::floor_div,
          {value, Expr(Sym(1LL << places->integer))}};
}

const std::map<std::string, Prim> prims{
    {"+", Prim::add},        {"-", Prim::sub},     {"*", Prim::mul},  {"/", Prim::div},
    {"//", Prim::floor_div}, {"%", Prim::mod},     {"**", Prim::pow}, {"&", Prim::bit_and},
    {"|", Prim::bit_or},     {"^", Prim::bit_xor}, {"<<", Prim::shl}, {">>", Prim::shr},
    {"==", Prim::eq},        {"!=", Prim::ne},     {"<", Prim::lt},   {"<=", Prim::le},
    {">", Prim::lt},         {">=", Prim::le},
};

}  // namespace

Value python_arithmetic(Evaluator& evaluator, const std::string& sign, const Number& a,
                        const Number& b) {
  const auto found = prims.find(sign);
  DType type = promote(a.dtype(), b.dtype());
  if (type == DType::b8 && sign != "&" && sign != "|" && sign != "^") type = DType::i64;
  if (found == prims.end() || (!accepts(found->second, type) && sign != "/"))
    evaluator.raise("TypeError", format("unsupported operand types for {}: {} and {}", sign,
                                        Value(a), Value(b)));
  const Prim prim = found->second;
  Expr x = a.expr.cast(type);
  Expr y = b.expr.cast(type);

  if (prim == Prim::pow) return power(evaluator, x, y);
  if (prim == Prim::shl || prim == Prim::shr) return Number{shift(evaluator, prim, x, y), true};
  if (prim == Prim::div || prim == Prim::floor_div || prim == Prim::mod)
    evaluator.require(non_zero(y), "ZeroDivisionError", "division by zero");
  if (prim == Prim::div && type == DType::i64)
    return Number{x.cast(DType::f64) / y.cast(DType::f64), true};
  if (sign == ">" || sign == ">=") std::swap(x, y);
  refuse_overflow(evaluator, prim, x, y);
  const Expr result(prim, {x, y});
  return Number{result.symbolic() && result.dtype() == DType::i64
                    ? Expr(evaluator.simplify(*result.symbolic()))
                    : result,
                true};
}

Value python_unary(Evaluator& evaluator, const std::string& sign, const Number& a) {
  const Expr x = a.expr.cast(promote(a.dtype(), DType::i64));
  if (sign != "~") return Number{sign == "-" ? -x : x, true};
  if (x.dtype() != DType::i64)
    evaluator.raise("TypeError", format("bad operand type for unary ~: {}", Value(a)));
  return Number{-x - Expr(Sym(1)), true};
}

}  // namespace triode::python
