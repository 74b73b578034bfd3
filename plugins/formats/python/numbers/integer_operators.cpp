// Operators on Python's ints. Each takes the cheapest way that the operands' ranges allow.

#include <bit>
#include <cmath>

#include "../evaluator/evaluator.hpp"
#include "integer.hpp"
#include "numbers.hpp"
#include "shorthand.hpp"

namespace triode::python {
namespace {

using Bound = Interval::Bound;
using Form = Integer::Form;

/// The relative error of an estimate.
constexpr Bound epsilon = 0x1p-48L;
/// The ints up to here are all floats.
const Interval exact_as_float = Interval::around_zero(0x1p53L);

const Interval& bounds(const Integer& n) { return n.range.certain(); }
bool is_unsigned_word(const Integer& n) { return Interval::of(DType::u64).contains(bounds(n)); }

/// `k` if the int is the constant 2^k, up to 2^64.
std::optional<int> exponent_of_two(const Integer& n) {
  if (n.form == Form::literal)
    return n.text == "18446744073709551616" ? std::optional(64) : std::nullopt;
  const std::optional<Scalar> known = n.form == Form::word ? n.low.constant() : std::nullopt;
  const auto bits = static_cast<std::uint64_t>(known ? known->integer : 0);
  if (bounds(n).least() < 0 || !std::has_single_bit(bits)) return std::nullopt;
  return std::countr_zero(bits);
}

/// One operation on machine ints, which wraps.
Expr wrapping(Evaluator& e, Prim prim, const Expr& a, const Expr& b) {
  const std::optional<Scalar> known = b.constant();
  if (prim == Prim::pow && known && known->integer <= 4) {
    Expr result = integer(1);
    for (std::int64_t k = 0; k < known->integer; ++k) result = result * a;
    return result;
  }
  if ((prim == Prim::shl || prim == Prim::shr) && a.symbolic() && known && known->integer <= 30)
    return {prim == Prim::shl ? Prim::mul : Prim::floor_div, {a, integer(1LL << known->integer)}};
  const Expr result(prim, {a, b});
  return result.symbolic() ? Expr(e.simplify(*result.symbolic())) : result;
}

Value on_unsigned(Evaluator& e, Prim prim, const Integer& a, const Integer& b) {
  return as_value(e, word(e, {prim, {a.low.cast(DType::u64), b.low.cast(DType::u64)}}));
}

/// An operation that the low bits cannot do unless the operands fit.
Value on_all_digits(Evaluator& e, const std::string& sign, const Integer& a, const Integer& b,
                    const Expr& low, const Range& range, const Expr& quick) {
  return as_value(e, evaluated(e, formula(sign, {a, b}, low, real(0), range),
                               fits(a) & fits(b) & quick, false));
}

Integer sum(Evaluator& e, const std::string& sign, const Integer& a, const Integer& b) {
  const Prim prim = sign == "+" ? Prim::add : Prim::sub;
  Integer n =
      formula(sign, {a, b}, wrapping(e, prim, a.low, b.low), {prim, {a.estimate, b.estimate}},
              sign == "+" ? a.range + b.range : a.range - b.range);
  const Interval x = bounds(a);
  const Interval y = sign == "+" ? bounds(b) : -bounds(b);
  const bool cancels = (x.least() < 0 && y.most() > 0) || (x.most() > 0 && y.least() < 0);
  n.slack =
      a.slack + b.slack + (cancels ? 2 * epsilon * std::min(x.magnitude(), y.magnitude()) : 0);
  n.magnitude = a.magnitude + b.magnitude;
  // A sum of two sums could double in each iteration.
  const auto is_term = [](const Integer& m) { return m.form == Form::word; };
  if (!is_term(a) && !is_term(b)) return n;
  const auto parts = [&](Integer m, bool alone) {
    if (alone) m.partial_sums.clear();
    return partial_sums_of(m);
  };
  const std::vector<Expr> left = parts(a, !is_term(b));
  const std::vector<Expr> right = parts(b, is_term(b));
  for (std::size_t k = 0; k < std::min(left.size(), right.size()); ++k)
    n.partial_sums.emplace_back(prim, std::vector{left[k], right[k]});
  return n;
}

Integer product(Evaluator& e, const Integer& a, const Integer& b) {
  Integer n = formula("*", {a, b}, wrapping(e, Prim::mul, a.low, b.low), a.estimate * b.estimate,
                      a.range * b.range);
  const auto error = [](const Integer& x, const Integer& y) -> Bound {
    // An infinite estimate times zero says nothing.
    if (bounds(x).magnitude() > 0x1p1000L && bounds(y).contains({0, 0})) return Interval::infinite;
    return x.slack == 0 ? 0 : x.slack * (bounds(y).magnitude() + y.slack);
  };
  n.slack = error(a, b) + error(b, a);
  n.magnitude = a.magnitude * b.magnitude;
  return n;
}

Integer power(Evaluator& e, Integer base, const Integer& exponent) {
  const std::optional<Scalar> known = exponent.low.constant();
  if (known && known->integer <= 4) {
    Integer result = known->integer == 0 ? word(e, integer(1)) : base;
    for (std::int64_t k = 1; k < known->integer; ++k) result = product(e, result, base);
    result.low = wrapping(e, Prim::pow, base.low, exponent.low);
    result.range = base.range.with(intervals::power, exponent.range);
    return result;
  }
  if (!shrink(e, base, Premise::bits_40) && !base.rounded)
    base = evaluated(e, base, fits(base), true);
  const std::optional<int> doublings = exponent_of_two(base);
  Expr estimate = doublings ? Expr(Prim::exp2, {exponent.estimate * real(*doublings)})
                            : Expr(Prim::pow, {base.estimate, exponent.estimate});
  if (known && known->integer <= 12) {
    estimate = base.estimate;
    for (std::int64_t k = 1; k < known->integer; ++k) estimate = estimate * base.estimate;
  }
  Integer n = formula("**", {base, exponent}, {Prim::pow, {base.low, exponent.low}}, estimate,
                      base.range.with(intervals::power, exponent.range));
  n.rounded = doublings.has_value();
  n.size += 4;
  if (base.low.constant()) shrink(e, n, Premise::shift_count);
  return n;
}

Integer shifted_left(Evaluator& e, const Integer& a, const Integer& count) {
  const Integer two = word(e, integer(2));
  const std::optional<Integer> fixed = folded("**", two, count);
  Integer factor = fixed ? *fixed
                         : formula("**", {two, count}, {Prim::shl, {integer(1), count.low}},
                                   {Prim::exp2, {count.estimate}},
                                   two.range.with(intervals::power, count.range));
  factor.rounded = true;
  if (!fixed && a.low.constant()) shrink(e, factor, Premise::shift_count);
  Integer n = product(e, a, factor);
  n.low = wrapping(e, Prim::shl, a.low, count.low);
  return n;
}

Value shifted_right(Evaluator& e, Integer a, const Integer& count) {
  if (shrink(e, a, Premise::bits_31)) return Number{wrapping(e, Prim::shr, a.low, count.low), true};
  if (is_unsigned_word(a)) return on_unsigned(e, Prim::shr, a, count);
  const Range range = a.range.with(intervals::shift_right, count.range);
  const Expr low(Prim::shr, {a.low, count.low});
  const std::int64_t places = count.low.constant() ? count.low.constant()->integer : 0;
  if (places == 0 || places > 64 || !a.is_accurate() || bounds(a).magnitude() > 0x1p108L)
    return on_all_digits(e, ">>", a, count, low, range, Expr::condition(1));
  // The estimate is good enough to give the upper word.
  const Expr upper(Prim::rint, {(a.estimate - a.low.cast(DType::f64)) * real(0x1p-64)});
  const double scale = std::ldexp(1.0, static_cast<int>(-places));
  Integer n = formula(">>", {a, count},
                      Expr(Prim::shl, {upper.cast(DType::i64), integer(64 - places)}) + low,
                      a.estimate * real(scale), range);
  n.slack = a.slack * scale + 1;
  n.magnitude = a.magnitude * real(scale) + real(0x1p48);
  return as_value(e, n);
}

Value bitwise(Evaluator& e, const std::string& sign, const Integer& a, const Integer& b) {
  const Prim prim = sign == "&" ? Prim::bit_and : sign == "|" ? Prim::bit_or : Prim::bit_xor;
  Integer n = formula(sign, {a, b}, {prim, {a.low, b.low}}, real(0),
                      a.range.with(sign == "&" ? intervals::bit_and : intervals::bit_or, b.range));
  if (shrink(e, n, Premise::bits_31) || is_unsigned_word(n)) return as_value(e, n);
  return as_value(e, evaluated(e, n, fits(a) & fits(b), true));
}

Value quotient(Evaluator& e, Integer a, Integer b) {
  const Range range = a.range.with(intervals::floor_div, b.range);
  if (shrink(e, a, Premise::bits_31) && shrink(e, b, Premise::bits_31)) {
    const Expr low = wrapping(e, Prim::floor_div, a.low, b.low);
    if (!bounds(b).contains({-1, -1})) return Number{low, true};
    // Only the lowest int over -1 does not fit.
    const Expr estimate =
        select({Prim::eq, {b.low, integer(-1)}}, -a.estimate, low.cast(DType::f64));
    return as_value(e, formula("//", {a, b}, low, estimate, range));
  }
  if (const std::optional<int> places = exponent_of_two(b))
    return shifted_right(e, a, word(e, integer(*places)));
  if (is_unsigned_word(a) && is_unsigned_word(b)) return on_unsigned(e, Prim::floor_div, a, b);
  return on_all_digits(e, "//", a, b, {Prim::floor_div, {a.low, b.low}}, range,
                       {Prim::ne, {b.low, integer(-1)}});
}

bool is_polynomial(const Integer& n) {
  const auto inner = [](const auto& operand) { return is_polynomial(*operand); };
  return n.is_machine() || ((n.text == "+" || n.text == "-" || n.text == "*") &&
                            std::ranges::all_of(n.operands, inner));
}

/// A polynomial modulo a machine int. Each step is stored, so that no symbolic rule can join them.
Expr residue(Evaluator& e, const Integer& n, const Expr& modulus, bool reduced = true) {
  if (n.is_machine() && !reduced) return n.low;
  const auto part = [&](int k) { return residue(e, *n.operands[k], modulus, n.text != "*"); };
  const auto kept = [&](const Expr& value) { return Expr(Memlet{e.numbers().spares.copy(value)}); };
  if (n.is_machine()) return kept({Prim::mod, {kept(n.low), modulus}});
  const Expr left = part(0);
  const Expr right = part(1);
  if (n.text == "*") return kept({Prim::mul_mod, {left, right, modulus}});
  return kept({Prim::mod, {n.text == "-" ? left - right : left + (right - modulus), modulus}});
}

Value remainder(Evaluator& e, Integer a, Integer b) {
  if (const std::optional<int> places = exponent_of_two(b)) {
    if (*places < 63) return Number{wrapping(e, Prim::mod, a.low, b.low), true};
    return bitwise(e, "&", a, *folded("-", b, word(e, integer(1))));
  }
  if (shrink(e, b, Premise::bits_31) && shrink(e, a, Premise::bits_31))
    return Number{wrapping(e, Prim::mod, a.low, b.low), true};
  const Range range = a.range.with(intervals::mod, b.range);
  const Expr low(Prim::mod, {a.low, b.low});
  if (is_unsigned_word(a) && is_unsigned_word(b)) return on_unsigned(e, Prim::mod, a, b);
  if (!b.is_machine() || !is_polynomial(a))
    return on_all_digits(e, "%", a, b, low, range, Expr::condition(1));
  ++e.numbers().precautions;
  const Container result = e.numbers().spares.copy(low);
  e.branch(~fits(a), [&] { e.emit(Tasklet{{result}, residue(e, a, b.low)}); });
  e.numbers().ranges.note(result, range);
  return Number{Expr(Memlet{result}), true};
}

/// Rounded once, as it would not be if a large operand became a float first.
Expr ratio(Evaluator& e, Integer a, Integer b) {
  Ranges& ranges = e.numbers().ranges;
  const auto is_float = [&](Integer& n) {
    return ranges.confine(n.range, exact_as_float, Premise::bits_26) && shrink(e, n, Premise::none);
  };
  const bool exact_divisor = exponent_of_two(b) || is_float(b);
  if (exponent_of_two(b) ? bounds(a).magnitude() < 0x1p1023L : exact_divisor && is_float(a))
    return nearest_float(e, a) / b.estimate;
  ++e.numbers().precautions;
  const Expr x = a.low.cast(DType::f64);
  const Expr y = b.low.cast(DType::f64);
  const Container result = e.numbers().spares.copy(x / y);
  const Expr quick =
      fits(a) & below(x, 0x1p53) &
      (exact_divisor && b.is_machine() ? Expr::condition(1) : fits(b) & below(y, 0x1p53));
  e.branch(~quick, [&] {
    emit_exact(e, formula("/", {a, b}, a.low, x, {}), std::nullopt, result, std::nullopt);
  });
  if (bounds(a).magnitude() > 0x1p1023L)
    e.require(below(Expr(Memlet{result}), std::numeric_limits<double>::infinity()), "OverflowError",
              "integer division result too large for a float");
  return Expr(Memlet{result});
}

Expr compare(Evaluator& e, const std::string& sign, Integer a, Integer b) {
  if (shrink(e, a, Premise::bits_31) && shrink(e, b, Premise::bits_31)) {
    // Symbols are compared by their difference.
    if (Range gap = a.range - b.range; a.low.symbolic() && b.low.symbolic())
      e.numbers().ranges.confine(gap, Interval::around_zero(0x1p63L - 2), Premise::bits_61);
    return comparison(sign, a.low, b.low);
  }
  const Interval gap = bounds(a) - bounds(b);
  if (gap.least() > 0 || gap.most() < 0)
    return comparison(sign, integer(gap.most() < 0 ? -1 : 1), integer(0));
  if (is_unsigned_word(a) && is_unsigned_word(b))
    return comparison(sign, a.low.cast(DType::u64), b.low.cast(DType::u64));
  ++e.numbers().precautions;
  const Integer difference = simplified(e, folded("-", a, b).value_or(sum(e, "-", a, b)));
  const Expr small = below(difference.estimate, 0x1p62);
  const Expr by_bits = comparison(sign, difference.low, integer(0));
  if (sign == "==") return by_bits & small;
  if (sign == "!=") return by_bits | ~small;
  return select(small, by_bits, comparison(sign, difference.estimate, real(0)));
}

void require_divisor(Evaluator& e, const Integer& n) {
  e.require(compare(e, "!=", n, word(e, integer(0))), "ZeroDivisionError", "division by zero");
}

/// For code whose ints are the machine's.
Value machine_operator(Evaluator& e, const std::string& sign, const Expr& a, const Expr& b) {
  static const std::map<std::string, Prim> prims{
      {"+", Prim::add},     {"-", Prim::sub},  {"*", Prim::mul},     {"//", Prim::floor_div},
      {"%", Prim::mod},     {"**", Prim::pow}, {"&", Prim::bit_and}, {"|", Prim::bit_or},
      {"^", Prim::bit_xor}, {"<<", Prim::shl}, {">>", Prim::shr}};
  return Number{is_comparison(sign) ? comparison(sign, a, b)
                : sign == "/"       ? a.cast(DType::f64) / b.cast(DType::f64)
                                    : wrapping(e, prims.at(sign), a, b),
                true};
}

}  // namespace

bool is_comparison(const std::string& sign) {
  return sign == "==" || sign == "!=" || sign == "<" || sign == "<=" || sign == ">" || sign == ">=";
}

Expr comparison(const std::string& sign, const Expr& a, const Expr& b) {
  if (sign == "==" || sign == "!=") return {sign == "==" ? Prim::eq : Prim::ne, {a, b}};
  const Prim prim = sign.size() == 1 ? Prim::lt : Prim::le;
  return sign[0] == '<' ? Expr(prim, {a, b}) : Expr(prim, {b, a});
}

Value int_operator(Evaluator& e, const std::string& sign, Integer a, Integer b) {
  if (sign == "**" || sign == "<<" || sign == ">>") {
    if (!b.is_machine()) b = word(e, machine_int(e, b));
    if (sign != "**")
      e.require(comparison(">=", b.low, integer(0)), "ValueError", "negative shift count");
    b.range = b.range.with(intervals::meet, Interval{0, Interval::infinite});
  }
  if (sign == "/" || sign == "//" || sign == "%") require_divisor(e, b);
  if (const std::optional<Integer> known = folded(sign, a, b)) return as_value(e, *known);
  if (!e.numbers().exact && a.is_machine() && b.is_machine())
    return machine_operator(e, sign, a.low, b.low);

  for (Integer* operand : {&a, &b})
    if (operand->size > 14) *operand = simplified(e, *operand);
  if (is_comparison(sign)) return Number{compare(e, sign, a, b), true};
  if (sign == "+" || sign == "-") return as_value(e, sum(e, sign, a, b));
  if (sign == "*") return as_value(e, product(e, a, b));
  if (sign == "**") return as_value(e, power(e, a, b));
  if (sign == "<<") return as_value(e, shifted_left(e, a, b));
  if (sign == ">>") return shifted_right(e, a, b);
  if (sign == "/") return Number{ratio(e, a, b), true};
  if (sign == "//") return quotient(e, a, b);
  return sign == "%" ? remainder(e, a, b) : bitwise(e, sign, a, b);
}

Integer sum_of_parts(Evaluator& e, const Expr& low, const Expr& middle, const Expr& upper) {
  const Integer high = product(e, word(e, upper), word(e, integer(1LL << 42)));
  const Integer between = product(e, word(e, middle), word(e, integer(1LL << 21)));
  Integer n = sum(e, "+", high, sum(e, "+", between, word(e, low - high.low - between.low)));
  n.low = low;
  n.partial_sums = {middle, upper};
  return n;
}

Value int_absolute(Evaluator& e, const Integer& n) {
  if (n.is_machine() && !e.numbers().exact) return Number{Expr(Prim::abs, {n.low}), true};
  if (!n.is_machine() && bounds(n).least() >= 0) return as_value(e, n);
  const Range zero = Interval{0, 0};
  const Range range = n.range.with(intervals::max, zero - n.range).with(intervals::max, zero);
  const Integer sure = simplified(e, n);
  const Expr negative = compare(e, "<", sure, word(e, integer(0)));
  Integer result = formula(
      "abs", {sure},
      sure.is_machine() ? Expr(Prim::abs, {sure.low}) : select(negative, -sure.low, sure.low),
      {Prim::abs, {sure.estimate}}, range);
  result.slack = sure.slack;
  result.magnitude = sure.magnitude;
  result.rounded = sure.rounded;
  return as_value(e, result);
}

Value int_gcd(Evaluator& e, Integer a, Integer b) {
  const Expr low(Prim::gcd, {a.low, b.low});
  if (!e.numbers().exact && a.is_machine() && b.is_machine()) return Number{low, true};
  const Range both = a.range.with(intervals::hull, b.range);
  const Range zero = Interval{0, 0};
  const Range range =
      both.with(intervals::max, zero - both).with(intervals::hull, zero).with(intervals::max, zero);
  if (!shrink(e, a, Premise::bits_31) || !shrink(e, b, Premise::bits_31))
    return on_all_digits(e, "gcd", a, b, low, range, comparison(">=", low, integer(0)));
  return as_value(e, formula("gcd", {a, b}, low, low.cast(DType::u64).cast(DType::f64), range));
}

Value int_modular_power(Evaluator& e, const Integer& base, const Integer& exponent,
                        const Integer& modulus) {
  e.require(compare(e, "!=", modulus, word(e, integer(0))), "ValueError",
            "pow() 3rd argument cannot be 0");
  const Integer n = formula("powm", {base, exponent, modulus}, integer(0), real(0),
                            Range().with(intervals::mod, modulus.range));
  return as_value(e, evaluated(e, n, Expr::condition(0), false));
}

Expr compare_with_float(Evaluator& e, const std::string& sign, Integer n, const Expr& x) {
  // Rounding cannot take an int across a float that is nearer to zero than 2^53.
  const bool is_small = x.constant() && std::abs(x.constant()->real) < 0x1p53;
  if (n.is_machine() && (is_small || !e.numbers().exact)) return comparison(sign, n.estimate, x);
  if (e.numbers().ranges.confine(n.range, exact_as_float, Premise::bits_26))
    return comparison(sign, n.low.cast(DType::f64), x);
  if (shrink(e, n, Premise::bits_31)) {
    const Expr tie = comparison("==", n.estimate, x) & comparison("<", x, real(0x1p63));
    const Expr above = comparison(">=", x, real(0x1p63));
    return select(tie, comparison(sign, n.low, x.cast(DType::i64)),
                  comparison(sign, select(above, real(0), n.estimate), x));
  }
  constexpr double largest = std::numeric_limits<double>::max();
  const Expr near(Prim::max,
                  {Expr(Prim::min, {nearest_float(e, n), real(largest)}), real(-largest)});
  if (is_small) return comparison(sign, near, x);
  const Container result = e.numbers().spares.copy(comparison(sign, near, x));
  e.branch(comparison("==", near, x), [&] {
    e.emit(Tasklet{{result}, compare(e, sign, n, whole_float(x))});
  });
  return Expr(Memlet{result});
}

}  // namespace triode::python
