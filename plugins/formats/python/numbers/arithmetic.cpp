#include "arithmetic.hpp"

#include <limits>
#include <numbers>

#include "../evaluator/dialect.hpp"
#include "../evaluator/evaluator.hpp"
#include "../flow/flow.hpp"
#include "integer.hpp"
#include "mixed.hpp"
#include "numbers.hpp"
#include "shorthand.hpp"

namespace triode::python {
namespace {

Expr non_zero(const Expr& value) { return {Prim::ne, {value, Expr::number(0, value.dtype())}}; }
Expr is_infinite(const Expr& x) {
  return comparison("==", absolute(x), real(std::numeric_limits<double>::infinity()));
}

/// The number as an operand of floats or complex numbers.
Expr inexact(Evaluator& e, const Value& value, DType type) {
  const auto* n = value.as<Integer>();
  if (n == nullptr) return value.as<Number>()->expr.cast(type);
  const bool is_float_still = n->truncation && !n->truncation->checked;
  return to_float(e, is_float_still ? *n : as_integer(e, value)).cast(type);
}

/// Whether some finite base of this size could overflow.
bool may_overflow(const Expr& base, const Expr& exponent) {
  const std::optional<Scalar> known = exponent.constant();
  const bool from_int = base.is(Prim::cast) && !is_inexact(base.operand(0).dtype());
  return !known || known->real < (from_int ? -1e300 : -0.9) || known->real > (from_int ? 15 : 1);
}

Value real_power(Evaluator& e, const Expr& base, const Expr& exponent) {
  Expr result = float_function(e, Prim::pow, {base, exponent});
  if (!e.numbers().exact || !may_overflow(base, exponent)) return Number{result, true};
  if (!exponent.constant()) result = e.hold(result);
  const Expr overflows =
      exponent == real(2) ? comparison(">=", absolute(base), real(0x1p512)) : is_infinite(result);
  e.require(~overflows | is_infinite(base) | is_infinite(exponent), "OverflowError",
            "(34, 'Numerical result out of range')");
  return Number{result, true};
}

/// A negative float to a fractional power.
Value turned_power(Evaluator& e, const Expr& base, const Expr& exponent) {
  const Expr length = e.hold(float_function(e, Prim::pow, {-base, exponent}));
  e.require(~is_infinite(length), "OverflowError", "complex exponentiation");
  const Expr phase = real(std::numbers::pi) * exponent;
  return Number{Expr(Prim::complex, {length * float_function(e, Prim::cos, {phase}),
                                     length * float_function(e, Prim::sin, {phase})}),
                true};
}

Value float_power(Evaluator& e, const Expr& base, const Expr& exponent) {
  e.require(~(comparison("<", exponent, real(0)) & ~is_infinite(exponent) & ~non_zero(base)),
            "ZeroDivisionError", "0.0 cannot be raised to a negative power");
  const bool from_int = exponent.is(Prim::cast) && !is_inexact(exponent.operand(0).dtype());
  const Expr fractional =
      from_int ? Expr::condition(0) : comparison("<", {Prim::floor, {exponent}}, exponent);
  const Expr turns = fractional & comparison("<", base, real(0)) & ~is_infinite(base);
  Numbers& numbers = e.numbers();
  if (turns == Expr::condition(0) || !numbers.exact || numbers.loops > 0 ||
      (!turns.constant() && (!numbers.has_host || numbers.plan.real_powers))) {
    e.require(~turns, Check::limit,
              "a negative float to a fractional power is complex, and compiled code needs a float "
              "here; make the base complex");
    return real_power(e, base, exponent);
  }
  numbers.complex_powers = true;
  return e.flow().choose(
      turns, [&] { return turned_power(e, base, exponent); },
      [&] { return real_power(e, base, exponent); });
}

Value complex_power(Evaluator& e, const Expr& base, const Expr& exponent) {
  const auto has_infinity = [](const Expr& z) {
    return is_infinite({Prim::real, {z}}) | is_infinite({Prim::imag, {z}});
  };
  const Expr result(Prim::pow, {base, exponent});
  if (!e.numbers().exact) return Number{result, true};
  e.require(non_zero(base) | ~(non_zero({Prim::imag, {exponent}}) |
                               comparison("<", {Prim::real, {exponent}}, real(0))),
            "ZeroDivisionError", "0.0 to a negative or complex power");
  e.require(~has_infinity(result), "OverflowError", "complex exponentiation");
  return Number{result, true};
}

Value int_power(Evaluator& e, const Value& base, const Value& exponent) {
  const Integer count = as_integer(e, exponent);
  const auto exact = [&] { return int_operator(e, "**", as_integer(e, base), count); };
  const Expr whole = count.range.certain().least() >= 0
                         ? Expr::condition(1)
                         : e.truth(python_arithmetic(e, ">=", exponent, Value::integer(0)));
  if (e.dialect().is_active() && count.low.symbolic() && !count.low.constant())
    e.require(whole, "ValueError", "a symbol that is an exponent cannot be negative");
  if (whole.symbolic() && e.assure(*whole.symbolic())) return exact();
  return e.flow().choose(whole, exact, [&] {
    return float_power(e, inexact(e, base, DType::f64), inexact(e, exponent, DType::f64));
  });
}

/// Smith's method, with two divisions where NumPy multiplies by a reciprocal.
Expr complex_quotient(Evaluator& e, const Expr& dividend, const Expr& divisor) {
  const Expr a = e.hold(dividend);
  const Expr b = e.hold(divisor);
  const auto re = [](const Expr& z) { return Expr(Prim::real, {z}); };
  const auto im = [](const Expr& z) { return Expr(Prim::imag, {z}); };
  const Expr flat = comparison(">=", absolute(re(b)), absolute(im(b)));
  const Expr larger = select(flat, re(b), im(b));
  const Expr smaller = select(flat, im(b), re(b));
  const Expr ratio = e.hold(smaller / larger);
  const Expr scale = e.hold(larger + smaller * ratio);
  return {Prim::complex,
          {select(flat, re(a) + im(a) * ratio, re(a) * ratio + im(a)) / scale,
           select(flat, im(a) - re(a) * ratio, im(a) * ratio - re(a)) / scale}};
}

std::string mirrored(std::string sign) {
  if (sign[0] == '<' || sign[0] == '>') sign[0] = sign[0] == '<' ? '>' : '<';
  return sign;
}

Expr compare_with_inexact(Evaluator& e, const std::string& sign, const Value& n, const Expr& x) {
  if (const auto* wide = n.as<Integer>(); wide && wide->truncation && !wide->truncation->checked)
    return comparison(sign, wide->source.cast(x.dtype()), x);
  if (is_float(x.dtype())) return compare_with_float(e, sign, as_integer(e, n), x);
  const Expr same = compare_with_float(e, "==", as_integer(e, n), {Prim::real, {x}}) &
                    ~non_zero({Prim::imag, {x}});
  return sign == "==" ? same : ~same;
}

/// int() of a float takes all its digits to a remainder, unless that would slow a loop down.
Integer dividend(Evaluator& e, const std::string& sign, const Value& value) {
  const auto* n = value.as<Integer>();
  const bool whole =
      n && n->truncation && !n->truncation->checked && sign == "%" && e.numbers().loops == 0;
  return whole ? whole_float(n->source) : as_integer(e, value);
}

const std::map<std::string, Prim> prims{
    {"+", Prim::add},        {"-", Prim::sub},     {"*", Prim::mul},  {"/", Prim::div},
    {"//", Prim::floor_div}, {"%", Prim::mod},     {"**", Prim::pow}, {"&", Prim::bit_and},
    {"|", Prim::bit_or},     {"^", Prim::bit_xor}, {"<<", Prim::shl}, {">>", Prim::shr},
    {"==", Prim::eq},        {"!=", Prim::ne},     {"<", Prim::lt},   {"<=", Prim::le},
    {">", Prim::lt},         {">=", Prim::le},
};

}  // namespace

bool is_python_number(const Value& value) {
  return value.as<Integer>() || (value.as<Number>() && value.as<Number>()->python);
}

Expr float_function(const Builder& builder, Prim prim, std::vector<Expr> operands) {
  const bool is_exact =
      prim == Prim::sqrt || prim == Prim::abs || prim == Prim::copysign || prim == Prim::fmod;
  return builder.program.strict && !is_exact ? Expr::libm(prim, std::move(operands))
                                             : Expr(prim, std::move(operands));
}

Value python_arithmetic(Evaluator& e, const std::string& sign, const Value& a, const Value& b) {
  const auto found = prims.find(sign);
  DType type = promote(type_of(a).dtype, type_of(b).dtype);
  if (type == DType::b8 && sign != "&" && sign != "|" && sign != "^") type = DType::i64;
  if (found == prims.end() || (!accepts(found->second, type) && sign != "/"))
    e.raise("TypeError", format("unsupported operand types for {}: {} and {}", sign, a, b));
  const Prim prim = found->second;
  if (type == DType::i64)
    return prim == Prim::pow ? int_power(e, a, b)
                             : int_operator(e, sign, dividend(e, sign, a), as_integer(e, b));
  if (is_comparison(sign) && is_int(a) != is_int(b))
    return Number{is_int(a) ? compare_with_inexact(e, sign, a, b.as<Number>()->expr)
                            : compare_with_inexact(e, mirrored(sign), b, a.as<Number>()->expr),
                  true};

  const Expr x = inexact(e, a, type);
  const Expr y = inexact(e, b, type);
  if (is_comparison(sign)) return Number{comparison(sign, x, y), true};
  if (prim == Prim::pow) return is_float(type) ? float_power(e, x, y) : complex_power(e, x, y);
  if (prim == Prim::div || prim == Prim::floor_div || prim == Prim::mod)
    e.require(non_zero(y), "ZeroDivisionError", "division by zero");
  return Number{
      prim == Prim::div && is_complex(type) ? complex_quotient(e, x, y) : Expr(prim, {x, y}), true};
}

Value allowing_wrap(Evaluator& e, const std::string& sign, const Value& a, const Value& b,
                    const Value& result) {
  const auto* n = result.as<Number>();
  if ((sign != "*" && sign != "**") || !e.numbers().exact || !n || !n->expr.symbolic() ||
      n->expr.constant() || n->dtype() != DType::i64 || !a.as<Number>() || !b.as<Number>())
    return result;
  Ranges& ranges = e.numbers().ranges;
  const Range x = ranges.of(a.as<Number>()->expr);
  const Range y = ranges.of(b.as<Number>()->expr);
  Range range = sign == "*" ? x * y : x.with(intervals::power, y);
  if (ranges.confine(range, Interval::of(DType::i64), Premise::bits_15)) return result;
  return Number{n->expr.cast(DType::u64).cast(DType::i64), false};
}

Value python_unary(Evaluator& e, const std::string& sign, const Value& a) {
  if (!is_int(a)) {
    if (sign == "~") e.raise("TypeError", format("bad operand type for unary ~: {}", a));
    return sign == "-" ? Number{-a.as<Number>()->expr, true} : a;
  }
  const Integer n = as_integer(e, a);
  if (sign == "+") return as_value(e, n);
  Value result = int_operator(e, "-", integer_literal(sign == "-" ? 0.0 : -1.0), n);
  if (!result.as<Number>() || !n.is_machine()) return result;
  return Number{sign == "-" ? -n.low : -n.low - Expr(Sym(1)), true};
}

}  // namespace triode::python
