#include "integer.hpp"

#include <cmath>

#include "../evaluator/evaluator.hpp"
#include "numbers.hpp"
#include "shorthand.hpp"

namespace triode::python {
namespace {

using Form = Integer::Form;

constexpr int longest_formula = 14;

Integer machine(const Expr& value, const Range& range) {
  Integer n(Form::word, value.cast(DType::i64), value.cast(DType::f64), range);
  n.source = value;
  n.rounded = true;
  return n;
}

void check_truncation(Evaluator& e, Truncation& truncation, double limit, const char* exception,
                      const char* message) {
  if (std::exchange(truncation.checked, true)) return;
  const std::vector<Remark> callers = std::exchange(e.callers, truncation.callers);
  e.resume(truncation.gap, [&] {
    e.span = truncation.span;
    e.require(below(truncation.operand, limit), exception, message, {truncation.operand});
  });
  e.callers = callers;
}

/// Appends the formula in postfix form, as backends/runtime/integers.cpp reads it.
void describe(Evaluator& e, const Integer& n, Call& call) {
  std::string& text = call.attributes["formula"];
  const auto pass = [&](const Expr& value) {
    call.inputs.push_back({{}, {e.numbers().spares.copy(value)}});
  };
  for (const auto& operand : n.operands) describe(e, *operand, call);
  if (n.form == Form::word || n.form == Form::real) pass(n.source);
  if (n.form == Form::stored) {
    pass(n.low);
    pass(n.estimate);
    call.inputs.push_back(Array(*n.digits).window());
  }
  if (!text.empty()) text += ' ';
  text += n.form == Form::stored ? "stored" : n.text.empty() ? "input" : n.text;
}

}  // namespace

Integer::Integer(Form of, Expr low_bits, Expr approximately, Range known)
    : form(of),
      low(std::move(low_bits)),
      estimate(std::move(approximately)),
      range(std::move(known)),
      source(low),
      magnitude(absolute(estimate)) {}

bool is_int(const Value& value) {
  const auto* number = value.as<Number>();
  return number ? number->python && !is_inexact(number->dtype()) : value.as<Integer>() != nullptr;
}

Integer word(Evaluator& e, const Expr& value) {
  const Range range = e.numbers().ranges.of(value);
  const bool fits_signed = Interval::of(DType::i64).contains(range.certain());
  return machine(fits_signed ? value.cast(DType::i64) : value, range);
}

Integer whole_float(const Expr& value) {
  const Expr rest(Prim::fmod, {value, real(0x1p64)});
  const Expr wrapped =
      select(below(rest, 0x1p63), rest, rest - Expr(Prim::copysign, {real(0x1p64), rest}));
  const Expr low = select(Expr(Prim::eq, {wrapped, real(0x1p63)}), -wrapped, wrapped);
  Integer n(Form::real, low.cast(DType::i64), value, Interval::around_zero(0x1p1024L));
  n.source = value;
  n.rounded = true;
  return n;
}

Integer stored(const Expr& low, const Expr& rounded, const Container& digits, const Range& range) {
  Integer n(Form::stored, low, rounded, range);
  n.digits = digits;
  n.rounded = true;
  return n;
}

Integer formula(const std::string& sign, const std::vector<Integer>& operands, const Expr& low,
                const Expr& estimate, const Range& range) {
  Integer n(Form::formula, low, estimate, range);
  n.text = sign;
  n.size = 1;
  for (const Integer& operand : operands) {
    n.operands.push_back(std::make_shared<Integer>(operand));
    n.size += operand.size;
  }
  return n;
}

Integer as_integer(Evaluator& e, const Value& value) {
  if (const auto* number = value.as<Number>()) return word(e, number->expr);
  const Integer& n = *value.as<Integer>();
  const Ranges& ranges = e.numbers().ranges;
  if (n.truncation)
    check_truncation(e, *n.truncation, 0x1p63, Check::limit,
                     "{} is too large for the 64-bit integer that compiled code needs here; keep "
                     "it as a float");
  if (!n.truncation && !ranges.is_marked(n.checked)) return n;
  // The largest float below 2^63 leaves room to add a little.
  const Range known = n.truncation ? Interval::around_zero(0x1p63L - 1024) : n.range;
  return machine(n.low, ranges.of(n.low).with(intervals::meet, known));
}

bool shrink(Evaluator& e, Integer& n, Premise strongest) {
  if (!n.is_machine() && e.numbers().ranges.confine(n.range, Interval::of(DType::i64), strongest))
    n = machine(n.low, n.range);
  return n.is_machine();
}

Value as_value(Evaluator& e, Integer n) {
  if (shrink(e, n, Premise::bits_40)) return Number{n.low, true};
  if (n.form == Form::word || !Interval::of(DType::u64).contains(n.range.certain()))
    return make_object<Integer>(std::move(n));
  Integer small = machine(n.low.cast(DType::u64), n.range);
  small.low = n.low;
  small.partial_sums = n.partial_sums;
  return make_object<Integer>(std::move(small));
}

Value plain_if_small(Evaluator& e, const Value& value) {
  if (!value.as<Integer>()) return value;
  Integer n = as_integer(e, value);
  return shrink(e, n, Premise::bits_31) ? Number{n.low, true} : value;
}

Value truncated(Evaluator& e, const Expr& value) {
  const Expr x = e.hold(value.cast(DType::f64));
  e.require(Expr(Prim::eq, {x, x}), "ValueError", "cannot convert float NaN to integer");
  if (const std::optional<Scalar> known = x.constant(); known && std::isfinite(known->real))
    return as_value(e, integer_literal(std::trunc(known->real)));
  if (!e.numbers().exact || x.constant()) {
    e.require(below(x, 0x1p63), "OverflowError", "cannot convert {} to a 64-bit integer", {x});
    return Number{x.cast(DType::i64), true};
  }
  // Adding zero makes a zero positive.
  Integer n = whole_float(Expr(Prim::trunc, {x}) + real(0));
  n.low = x.cast(DType::i64);
  n.truncation = std::make_shared<Truncation>(Truncation{e.gap(), x, e.span, e.callers});
  e.numbers().truncations.push_back(n.truncation);
  return make_object<Integer>(std::move(n));
}

void finish_truncations(Evaluator& e) {
  for (const auto& truncation : e.numbers().truncations)
    check_truncation(e, *truncation, std::numeric_limits<double>::infinity(), "OverflowError",
                     "cannot convert float {} to integer");
}

Integer held(Evaluator& e, Integer n) {
  Spares& spares = e.numbers().spares;
  if (!n.low.load()) n.low = e.hold(n.low);
  if (n.form == Form::word) {
    n.source = n.low.cast(n.source.dtype());
    n.estimate = n.source.cast(DType::f64);
    n.magnitude = n.estimate;
  }
  // A constant or a formula of symbols has emitted nothing so far, and an arm may stay empty.
  if (n.low.symbolic()) return n;
  if (n.form == Form::formula) n.estimate = spares.hold(n.estimate);
  for (Expr& sum : n.partial_sums) sum = spares.hold(sum);
  return n;
}

Expr fits(const Integer& n) {
  const Expr small = n.low.cast(DType::f64);
  switch (n.form) {
    case Form::word: return n.is_machine() ? Expr::condition(1) : Expr(Prim::le, {real(0), small});
    case Form::real: return below(n.source, 0x1p63) | Expr(Prim::eq, {n.source, real(-0x1p63)});
    case Form::literal: return Expr::condition(0);
    case Form::stored: return {Prim::eq, {n.estimate, small}};
    case Form::formula: break;
  }
  const Expr close = below(n.estimate - small, 0x1p63);
  return n.is_accurate() ? close : close & Expr(Prim::lt, {n.magnitude, real(0x1p108)});
}

Expr machine_int(Evaluator& e, Integer n, DType dtype) {
  // A subscript or a size that stays a formula of symbols, unchecked, keeps loops parallel.
  if (dtype == DType::i64 && shrink(e, n, n.low.symbolic() ? Premise::bits_15 : Premise::bits_31))
    return n.low;
  if (Interval::of(dtype).contains(n.range.certain())) return n.low.cast(dtype);
  const Integer sure = n.is_accurate() ? n : simplified(e, n);
  ++e.numbers().precautions;
  e.require(dtype == DType::i64 ? fits(sure)
                                : below(sure.estimate - n.low.cast(dtype).cast(DType::f64), 0x1p63),
            Check::limit,
            "an int of about {} is too large for the 64 bits that compiled code has for it here; "
            "reduce it first, or convert it with float()",
            {sure.estimate});
  if (dtype == DType::i64) e.numbers().ranges.mark(n.checked);
  return n.low.cast(dtype);
}

Expr nearest_float(Evaluator& e, Integer n) {
  if (shrink(e, n, Premise::bits_31) || n.rounded) return n.estimate;
  if (n.range.certain().magnitude() >= 0x1p99L || n.slack >= 0x1p50L)
    return evaluated(e, n, fits(n), true).estimate;
  // The estimate gives the bits above the last 53 exactly, so only the final sum rounds.
  const Expr last = (n.low & Expr(Sym((1LL << 53) - 1))).cast(DType::f64);
  return Expr(Prim::rint, {(n.estimate - last) * real(0x1p-53)}) * real(0x1p53) + last;
}

Expr to_float(Evaluator& e, const Integer& n) {
  Expr value = nearest_float(e, n);
  if (n.form != Form::real && !value.is(Prim::cast) && n.range.certain().magnitude() > 0x1p1023L)
    e.require(below(value, std::numeric_limits<double>::infinity()), "OverflowError",
              "int too large to convert to float");
  return value;
}

std::pair<Expr, Expr> scaled_down(Evaluator& e, const Integer& n) {
  Spares& spares = e.numbers().spares;
  const Container fraction = spares.copy(nearest_float(e, n));
  const Container exponent = spares.copy(real(0));
  const auto of = [&](const std::string& sign, const std::vector<Integer>& operands) {
    return formula(sign, operands, n.low, n.estimate, {});
  };
  e.branch(~below(load(fraction), std::numeric_limits<double>::infinity()), [&] {
    const Integer bits = of("bit_length", {n});
    emit_exact(e, of("/", {n, of("<<", {integer_literal(1.0), bits})}), std::nullopt, fraction,
               std::nullopt);
    emit_exact(e, bits, std::nullopt, exponent, std::nullopt);
  });
  return {load(fraction), load(exponent)};
}

std::vector<Expr> partial_sums_of(const Integer& n) {
  if (!n.partial_sums.empty() || n.form != Form::word) return n.partial_sums;
  const DType dtype = n.source.dtype();
  const auto from = [&](double bit) {
    return Expr(Prim::shr, {n.source, Expr::number(bit, dtype)}).cast(DType::i64);
  };
  return {from(21) & Expr(Sym((1 << 21) - 1)), from(42)};
}

Container declare_digits(Evaluator& e, const std::string& name) {
  return e.numbers().spares.declare(name + "_digits", DType::u64, {integer_words + 1});
}

void emit_exact(Evaluator& e, const Integer& n, const std::optional<Container>& low,
                const std::optional<Container>& rounded, const std::optional<Container>& digits) {
  Call call{.kind = "integer", .inputs = {}, .outputs = {}};
  describe(e, n, call);
  // The scalars pass through others, so that they can stay in registers when this does not run.
  std::vector<Tasklet> copies;
  for (const auto& wanted : {low, rounded}) {
    if (!wanted) continue;
    const Memlet result{e.numbers().spares.declare(wanted->name(), wanted->dtype())};
    call.outputs.push_back({{}, result});
    copies.push_back({{*wanted}, Expr(result)});
  }
  if (digits) call.outputs.push_back(Array(*digits).window());
  e.emit(std::move(call));
  for (const Tasklet& copy : copies) e.emit(copy);
}

Integer evaluated(Evaluator& e, const Integer& n, const Expr& quick, bool modular) {
  Spares& spares = e.numbers().spares;
  ++e.numbers().precautions;
  const std::optional<Container> low = modular ? std::nullopt : std::optional(spares.copy(n.low));
  const Expr low_bits = low ? load(*low) : n.low;
  const Container rounded = spares.copy(low_bits.cast(DType::f64));
  const Container digits = declare_digits(e, e.hint);
  const bool is_small = Interval::of(DType::i64).contains(n.range.certain());
  if (low && is_small) e.numbers().ranges.note(*low, n.range);
  e.branch(~quick, [&] {
    emit_exact(e, n, low, rounded, is_small ? std::nullopt : std::optional(digits));
  });
  return is_small ? machine(low_bits, n.range) : stored(low_bits, load(rounded), digits, n.range);
}

Integer simplified(Evaluator& e, const Integer& n) {
  return n.is_accurate() && n.size <= longest_formula ? n : evaluated(e, n, fits(n), true);
}

}  // namespace triode::python
