#include "conversions.hpp"

#include <charconv>
#include <limits>

#include "../builtins/builtins.hpp"
#include "../evaluator/evaluator.hpp"
#include "../objects/classes.hpp"
#include "arithmetic.hpp"
#include "integer.hpp"
#include "mixed.hpp"
#include "numbers.hpp"

namespace triode::python {
namespace {

using Args = std::span<const Value>;
using Build = Value (*)(Evaluator&, Args);

/// Calls `build` for each type that the first Mixed argument may have. Nothing if none is Mixed.
std::optional<Value> for_each_type(Evaluator& e, Args a, Build build) {
  const std::vector<Value> operands(a.begin(), a.end());
  const Mixed* mixed = first_mixed(operands, false);
  if (mixed == nullptr) return std::nullopt;
  return by_cases(e, *mixed, operands, false,
                  [&](const std::vector<Value>& here) { return build(e, here); });
}

/// The common view of a real number, if that has its very value.
Value by_value(Evaluator& e, const Value& value) {
  if (!value.as<Mixed>() || !is_number(value)) return value;
  const Number common = common_view(value);
  return !is_complex(common.dtype()) && converts_exactly(e, value, common.dtype()) ? common : value;
}

Expr scalar(Evaluator& e, const Value& value, bool real) {
  if (value.as<Array>()) return scalar(e, e.call("numpy.ndarray.item", {value}), real);
  if (const auto* n = value.as<Integer>())
    return to_float(e, n->truncation && !n->truncation->checked ? *n : as_integer(e, value));
  const auto* number = value.as<Number>();
  if (!number || (real && number->python && is_complex(number->dtype())))
    e.wrong_type(value, "is not a real number");
  return number->expr;
}

Value to_int(Evaluator& e, Args a) {
  Value given = by_value(e, a[0]);
  if (given.as<Integer>()) return given;
  if (const auto result = for_each_type(e, {&given, 1}, to_int)) return *result;
  if (given.as<Array>()) {
    const Value item = e.call("numpy.ndarray.item", {given});
    return to_int(e, std::vector{e.numbers().exact ? item : Value(common_view(item))});
  }
  const Expr value = scalar(e, given, true);
  if (is_inexact(value.dtype())) return truncated(e, value);
  if (value.dtype() == DType::u64 && e.numbers().exact) return as_value(e, word(e, value));
  return Number{value.cast(DType::i64), true};
}

Value to_real(Evaluator& e, Args a) {
  if (const auto* mixed = a[0].as<Mixed>(); mixed && mixed->common) {
    const auto is_real = [](const Mixed::Case& c) {
      return c.value.as<Number>() && !is_complex(type_of(c.value).dtype);
    };
    if (std::ranges::all_of(mixed->cases, is_real))
      return Number{converted(e, a[0], DType::f64), true};
    forgo_complex_powers(e, *mixed);
  }
  if (const auto result = for_each_type(e, a, to_real)) return *result;
  const auto* text = a[0].as<std::string>();
  if (text == nullptr) return Number{scalar(e, a[0], true).cast(DType::f64), true};
  double value = 0;
  const char* end = text->data() + text->size();
  const std::size_t plus = text->starts_with('+') && !text->starts_with("+-") ? 1 : 0;
  const auto [stop, error] = std::from_chars(text->data() + plus, end, value);
  if (error != std::errc() || stop != end || text->ends_with(')'))
    e.refuse("float({}) cannot be compiled; write the number itself", quote(*text));
  return Value::real(value);
}

Value to_complex(Evaluator& e, Args a) {
  const auto part = [&](const Value& value) {
    return value.as<Mixed>() ? to_real(e, {&value, 1}).as<Number>()->expr
                             : scalar(e, value, true).cast(DType::f64);
  };
  if (!a[1].is_none()) {
    const Expr real = part(a[0]);
    return Number{Expr(Prim::complex, {real, part(a[1])}), true};
  }
  if (const auto result = for_each_type(e, a, to_complex)) return *result;
  return Number{scalar(e, a[0], false).cast(DType::c128), true};
}

Value absolute(Evaluator& e, Args a) {
  if (a[0].as<Mixed>())
    return mixed_operator(e, "absolute", {a[0]},
                          [&](const std::vector<Value>& here) { return absolute(e, here); });
  if (e.classes().has_method(a[0], "__abs__"))
    return e.call(e.attribute(a[0], "__abs__"), CallArguments{});
  if (is_int(a[0])) return int_absolute(e, as_integer(e, a[0]));
  if (!is_python_number(a[0])) return e.call("numpy.absolute", {a[0]});
  const Expr& x = a[0].as<Number>()->expr;
  if (!is_complex(x.dtype())) return Number{Expr(Prim::abs, {x}), true};
  const auto is_infinite = [](const Expr& part) {
    return comparison("==", {Prim::abs, {part}},
                      Expr::number(std::numeric_limits<double>::infinity(), DType::f64));
  };
  const Expr real(Prim::real, {x});
  const Expr imaginary(Prim::imag, {x});
  const Expr length =
      e.hold(e.program.strict ? Expr::libm(Prim::hypot, {real, imaginary}) : Expr(Prim::abs, {x}));
  e.require(~is_infinite(length) | is_infinite(real) | is_infinite(imaginary), "OverflowError",
            "absolute value too large");
  return Number{length, true};
}

/// An int from round(), floor() or their like.
template <Prim prim>
Value rounded(Evaluator& e, Args a) {
  Value given = by_value(e, a[0]);
  if (const auto result = for_each_type(e, {&given, 1}, rounded<prim>)) return *result;
  if (given.as<Integer>()) return given;
  if (given.as<std::string>()) e.raise("TypeError", "a real number is needed, not a string");
  const Expr x = scalar(e, given, true);
  if (!is_inexact(x.dtype())) return to_int(e, {&given, 1});
  return truncated(e, {prim, {prim == Prim::rint && is_float(x.dtype()) ? x : x.cast(DType::f64)}});
}

Value round(Evaluator& e, Args a) {
  if (const auto result = for_each_type(e, a, round)) return *result;
  if (const auto* n = a[0].as<Number>(); n && !n->python && n->dtype() == DType::b8)
    e.raise("TypeError", "type numpy.bool doesn't define __round__ method");
  if (a[1].is_none()) return rounded<Prim::rint>(e, a);
  return e.call(is_python_number(a[0]) ? "prelude.round_to" : "numpy.round", {a[0], a[1]});
}

/// As an operand of a function that takes any integer.
Integer any_integer(Evaluator& e, const Value& value) {
  const bool is_wide =
      value.as<Integer>() || (value.as<Number>() && type_of(value).dtype == DType::u64);
  return is_wide ? as_integer(e, to_int(e, {&value, 1})) : word(e, Expr(e.index(value)));
}

Value power(Evaluator& e, Args a) {
  if (a[2].is_none()) return e.binary("**", a[0], a[1]);
  if (const auto result = for_each_type(e, a, power)) return *result;
  if (!std::ranges::all_of(a, is_int))
    e.raise("TypeError", "pow() 3rd argument not allowed unless all arguments are integers");
  return int_modular_power(e, as_integer(e, a[0]), as_integer(e, a[1]), as_integer(e, a[2]));
}

Value gcd(Evaluator& e, Args a) {
  Value result = Value::integer(0);
  for (const Value& value : *a[0].items())
    result = int_gcd(e, as_integer(e, result), any_integer(e, value));
  return result;
}

Value part(Evaluator& e, const std::string& function, const Value& number) {
  if (number.as<Integer>()) return function == "numpy.imag" ? Value::integer(0) : number;
  return Number{scalar(e, e.call(function, {number}), false), true};
}

/// A method of a Mixed number, which is looked up for each of its types.
Value call_method(Evaluator& e, Args a) {
  const auto work = [&](const std::vector<Value>& self) {
    return e.call(e.attribute(self[0], *a[1].as<std::string>()), {*a[2].items()});
  };
  return a[0].as<Mixed>() ? by_cases(e, *a[0].as<Mixed>(), {a[0]}, false, work) : work({a[0]});
}

/// For libraries: int() of an integer of NumPy's that is known to lie between zero and `most`.
Value int_up_to(Evaluator& e, Args a) {
  const Expr& given = a[0].as<Number>()->expr;
  Range range = as_integer(e, a[1]).range;
  if (!e.numbers().ranges.confine(range, Interval::of(DType::i64), Premise::bits_61))
    return as_value(e, word(e, given));
  for (Interval& interval : range.under) interval = {0, std::max(interval.most(), 0.0L)};
  const Symbol value(e.hint);
  e.emit(Let{value, given.cast(DType::i64)});
  e.numbers().ranges.note(value, range);
  e.assume(Sym(value) >= 0);
  if (const auto* most = a[1].as<Number>(); most && most->expr.symbolic())
    e.assume(Sym(value) <= *most->expr.symbolic());
  return Value::integer(value);
}

const std::map<std::string_view, Intrinsic> table{
    {"builtins._int_up_to", {"number, most", int_up_to}},
    {"number._method", {"self, name, /, *arguments", call_method}},
    {"builtins.int", {"x=0, /", to_int}},
    {"builtins.float", {"x=0.0, /", to_real}},
    {"builtins.complex", {"real=0.0, imag=None", to_complex}},
    {"builtins.abs", {"x, /", absolute}},
    {"builtins.round", {"number, ndigits=None", round}},
    {"builtins.pow", {"base, exp, mod=None", power}},
    {"math.floor", {"x, /", rounded<Prim::floor>}},
    {"math.ceil", {"x, /", rounded<Prim::ceil>}},
    {"math.trunc", {"x, /", rounded<Prim::trunc>}},
    {"math.gcd", {"*integers", gcd}},
    {"number.real.get", {"self", [](Evaluator& e, Args a) { return part(e, "numpy.real", a[0]); }}},
    {"number.imag.get", {"self", [](Evaluator& e, Args a) { return part(e, "numpy.imag", a[0]); }}},
    {"number.conjugate",
     {"self", [](Evaluator& e, Args a) { return part(e, "numpy.conjugate", a[0]); }}},
};

}  // namespace

std::optional<Functions::Definition> number_definition(const std::string& qualified) {
  const auto found = table.find(qualified);
  return found == table.end() ? std::nullopt : std::optional(found->second.native());
}

}  // namespace triode::python
