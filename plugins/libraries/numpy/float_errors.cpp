#include "float_errors.hpp"

#include <array>

#include "formulas.hpp"

namespace triode::numpy {
namespace {

using X = std::span<const Expr>;

struct Kind {
  bool FloatErrors::*raises;
  Expr Faults::*happened;
  const char* message;
};

constexpr std::array<Kind, 4> kinds{{{&FloatErrors::divide, &Faults::divide, "divide by zero"},
                                     {&FloatErrors::over, &Faults::over, "overflow"},
                                     {&FloatErrors::under, &Faults::under, "underflow"},
                                     {&FloatErrors::invalid, &Faults::invalid, "invalid value"}}};

/// What an infinite result of finite operands means.
enum class Infinity : std::uint8_t {
  impossible,
  overflow,
  pole,
  pole_if_first_is_zero,
  pole_if_last_is_zero,
};

/// When a result below the normal range, of operands that are finite and not zero, has underflowed.
enum class Underflow : std::uint8_t {
  never,
  always,
  unless_zero,
  inexact_product,
  inexact_quotient,
};

struct Rule {
  Infinity infinity;
  Underflow underflow;
};

/// In all of these, a NaN out of other values is invalid. Most other ufuncs only move, compare or
/// round.
const std::map<std::string, Rule> rules = [] {
  using enum Infinity;
  using enum Underflow;
  std::map<std::string, Rule> all;
  const auto add = [&](Rule rule, std::initializer_list<const char*> names) {
    for (const char* name : names) all.emplace(name, rule);
  };
  add({overflow, never}, {"add", "subtract", "cosh"});
  add({overflow, inexact_product}, {"multiply"});
  add({overflow, always}, {"square", "exp", "exp2", "hypot", "degrees", "radians"});
  add({overflow, unless_zero}, {"expm1", "sinh"});
  add({pole_if_last_is_zero, inexact_quotient}, {"divide"});
  add({pole_if_last_is_zero, always}, {"reciprocal"});
  add({pole_if_last_is_zero, never}, {"floor_divide"});
  add({pole_if_first_is_zero, always}, {"power"});
  add({pole, never}, {"log", "log2", "log10"});
  add({pole, unless_zero}, {"log1p", "arctanh"});
  add({impossible, never}, {"remainder", "fmod", "sqrt", "cos", "arccos", "arccosh"});
  add({impossible, unless_zero}, {"sin", "tan", "arcsin", "arctan", "tanh", "arcsinh"});
  add({impossible, always}, {"arctan2"});
  return all;
}();

Expr is_tiny(const Expr& x) {
  const double least = x.dtype() == DType::f32 ? std::numeric_limits<float>::min()
                                               : std::numeric_limits<double>::min();
  return f(Prim::lt, f(Prim::abs, x), like(x, least));
}

Expr is_pole(Infinity infinity, X x) {
  switch (infinity) {
    case Infinity::pole_if_first_is_zero: return is_zero(x.front());
    case Infinity::pole_if_last_is_zero: return is_zero(x.back());
    default: return Expr::condition(Sym::truth(infinity == Infinity::pole));
  }
}

Expr has_underflowed(Underflow underflow, X x, const Expr& result) {
  switch (underflow) {
    case Underflow::never: return Expr::condition(0);
    case Underflow::always: return is_tiny(result);
    case Underflow::unless_zero: return is_tiny(result) & ~is_zero(result);
    default: break;
  }
  // Scaled into the normal range, the operation keeps the digits that the result has lost.
  const Expr scale = like(result, 0x1p64);
  const Prim prim = underflow == Underflow::inexact_product ? Prim::mul : Prim::div;
  return is_tiny(result) &
         (is_zero(result) | f(Prim::ne, f(prim, x[0] * scale, x[1]), result * scale));
}

Faults faults_by_rule(const Rule& rule, X x, const Expr& result) {
  Expr finite = Expr::condition(1), ordinary = finite, numbers = finite;
  for (const Expr& operand : x) {
    finite = finite & is_finite(operand);
    ordinary = ordinary & is_finite(operand) & ~is_zero(operand);
    numbers = numbers & ~is_nan(operand);
  }
  Faults faults{.invalid = is_nan(result) & numbers};
  if (rule.infinity != Infinity::impossible) {
    faults.divide = is_inf(result) & finite & is_pole(rule.infinity, x);
    faults.over = is_inf(result) & finite & ~is_pole(rule.infinity, x);
  }
  if (is_float(result.dtype()))
    faults.under = ordinary & has_underflowed(rule.underflow, x, result);
  return faults;
}

/// It compares its operands, which a NaN makes invalid, and exponentiates their difference.
Faults logaddexp_faults(Prim exponential, X x) {
  const Expr gap = f(Prim::abs, x[0] - x[1]);
  return {.under = is_finite(gap) & is_tiny(f(exponential, -gap)),
          .invalid = is_nan(x[0]) | is_nan(x[1])};
}

Faults inexact_faults(const std::string& name, X x, const Expr& result) {
  if (name.starts_with("logaddexp"))
    return logaddexp_faults(name.ends_with('2') ? Prim::exp2 : Prim::exp, x);
  if (name == "nextafter")
    return {.over = is_inf(result) & is_finite(x[0]),
            .under = is_tiny(result) & f(Prim::ne, x[0], x[1])};
  const auto rule = rules.find(name);
  return rule == rules.end() ? Faults() : faults_by_rule(rule->second, x, result);
}

Expr is_lowest(const Expr& x) {
  return is_signed(x.dtype()) ? f(Prim::eq, x, Expr(*identity(Prim::max, x.dtype())))
                              : Expr::condition(0);
}

Expr is_minus_one(const Expr& x) {
  return is_signed(x.dtype()) ? f(Prim::eq, x, like(x, -1)) : Expr::condition(0);
}

/// Whether an operator on integer scalars has wrapped.
Expr has_wrapped(const std::string& name, X x, const Expr& result) {
  const bool has_sign = is_signed(result.dtype());
  const Expr zero = like(result, 0);
  const auto differ = [](const Expr& a, const Expr& b) { return f(Prim::bit_xor, a, b); };
  if (name == "add")
    return has_sign ? f(Prim::lt, differ(x[0], result) & differ(x[1], result), zero)
                    : f(Prim::lt, result, x[0]);
  if (name == "subtract")
    return has_sign ? f(Prim::lt, differ(x[0], x[1]) & differ(x[0], result), zero)
                    : f(Prim::lt, x[0], x[1]);
  if (name == "multiply")
    return (~is_zero(x[0]) & f(Prim::ne, f(Prim::floor_div, result, x[0]), x[1])) |
           (is_minus_one(x[0]) & is_lowest(x[1]));
  if (name == "negative") return has_sign ? is_lowest(x[0]) : ~is_zero(x[0]);
  return name == "absolute" ? is_lowest(x[0]) : Expr::condition(0);
}

Faults integer_faults(const std::string& name, X x, const Expr& result, bool as_operator) {
  if (name == "floor_divide") return {is_zero(x[1]), is_lowest(x[0]) & is_minus_one(x[1])};
  if (name == "remainder" || name == "fmod") return {is_zero(x[1])};
  return as_operator ? Faults{.over = has_wrapped(name, x, result)} : Faults{};
}

/// The processor converts through a signed integer of 32 or 64 bits, and objects if that fails.
Expr is_convertible(const Expr& x, DType to) {
  const double bound = size_of(to) == 8 ? 0x1p63 : 0x1p31;
  const double most = to == DType::u32 || to == DType::u64 ? 2 * bound : bound;
  const Expr whole = f(Prim::trunc, x);
  return f(Prim::le, like(x, -bound), whole) & f(Prim::lt, whole, like(x, most));
}

Faults conversion_faults(const Expr& x, DType to) {
  if (is_integer(to)) return {.invalid = ~is_convertible(re(x), to)};
  Faults faults;
  for (const Expr& part : is_complex(to) ? std::vector{re(x), im(x)} : std::vector{re(x)}) {
    const Expr narrow = part.cast(DType::f32);
    faults.over = faults.over | (is_inf(narrow) & ~is_inf(part));
    faults.under = faults.under | (is_tiny(narrow) & f(Prim::ne, narrow.cast(DType::f64), part));
  }
  return faults;
}

void refuse_half(Tracer& t, DType type) {
  if (type == DType::f16)
    t.refuse("float16 cannot be compiled where np.errstate makes floating-point errors raise");
}

/// Whether a condition, which is a number or an array, holds anywhere.
Expr anywhere(Tracer& t, const Value& condition) {
  const auto* array = condition.as<Array>();
  if (array == nullptr) return t.hold(condition.as<Number>()->expr);
  Index somewhere;
  for (int axis = 0; axis < array->rank(); ++axis) somewhere.emplace_back(Symbol("i"));
  if (array->at(somewhere) == Expr::condition(0)) return Expr::condition(0);
  return t.call("numpy.any", {condition}).as<Number>()->expr;
}

/// Those that raise, of the faults that `rule` finds in any element.
Faults search(Tracer& t, Args operands, const std::vector<DType>& types,
              const std::function<Faults(X)>& rule) {
  const FloatErrors wanted = t.float_errors;
  const Quiet quiet(t);
  Faults found;
  for (const Kind& kind : kinds)
    if (wanted.*kind.raises)
      found.*kind.happened =
          anywhere(t, elementwise(t, operands, types, [=](X x) { return rule(x).*kind.happened; }));
  return found;
}

}  // namespace

Faults ufunc_faults(Tracer& t, const std::string& name, Args operands, const Value& result,
                    const Value& mask, bool as_operator) {
  if (!t.float_errors.any()) return {};
  const DType type = result_type({&result, 1});
  if (type == DType::b8) return {};
  refuse_half(t, type);
  // Otherwise each check would compute the whole expression again.
  if (result.as<Array>() && is_inexact(type)) t.store(*result.as<Array>());
  std::vector<Value> all;
  for (const Value& operand : operands) all.push_back(to_operand(t, operand));
  all.insert(all.end(), {result, mask.is_none() ? Value::boolean(1) : to_mask(t, mask)});
  std::vector types(all.size(), type);
  types.back() = DType::b8;
  return search(t, all, types, [=, arity = operands.size()](X x) {
    Faults faults = is_integer(type) ? integer_faults(name, x.first(arity), x[arity], as_operator)
                                     : inexact_faults(name, x.first(arity), x[arity]);
    for (const Kind& kind : kinds) faults.*kind.happened = faults.*kind.happened & x.back();
    return faults;
  });
}

Faults cast_faults(Tracer& t, const Value& value, DType to) {
  if (!t.float_errors.any() || (!value.as<Number>() && !value.as<Array>())) return {};
  const DType from = result_type({&value, 1});
  if (from != to) refuse_half(t, is_integer(to) ? from : to);
  const bool narrows = real_type(from) == DType::f64 && real_type(to) == DType::f32;
  if (!narrows && !(is_inexact(from) && is_integer(to))) return {};
  // A Python float raises Python's errors on its way to an integer, and may underflow in silence.
  const bool python = value.as<Number>() && value.as<Number>()->python;
  if (python && !narrows) return {};
  return search(t, {&value, 1}, {from}, [=](X x) {
    const Faults faults = conversion_faults(x[0], to);
    return python ? Faults{.over = faults.over} : faults;
  });
}

Faults faults_by(Tracer& t, const std::string& function, std::vector<Value> arguments) {
  if (!t.float_errors.any()) return {};
  if (arguments[0].as<Number>() || arguments[0].as<Array>())
    refuse_half(t, result_type({arguments.data(), 1}));
  const FloatErrors wanted = t.float_errors;
  const Quiet quiet(t);
  const Value conditions = t.call(function, std::move(arguments));
  Faults found;
  for (std::size_t k = 0; k < kinds.size(); ++k)
    if (wanted.*kinds[k].raises) found.*kinds[k].happened = anywhere(t, conditions.items()->at(k));
  return found;
}

FaultLog::FaultLog(Tracer& t) : tracer_(t) {
  for (const Kind& kind : kinds) {
    if (!(t.float_errors.*kind.raises)) continue;
    const Memlet flag{t.temporary(DType::b8)};
    t.emit(Tasklet{flag, Expr::condition(0)});
    flags_.*kind.happened = Expr(flag);
  }
}

void FaultLog::add(const Faults& faults) const {
  for (const Kind& kind : kinds)
    if (const Memlet* flag = (flags_.*kind.happened).load())
      tracer_.emit(Tasklet{*flag, Expr(*flag) | faults.*kind.happened});
}

void raise_faults(Tracer& t, const Faults& faults, std::string_view operation) {
  const char* note = t.float_errors.handler
                         ? "; compiled code raises where 'call' or 'log' would run a handler"
                         : "";
  for (const Kind& kind : kinds)
    if (faults.*kind.happened != Expr::condition(0))
      t.require(~(faults.*kind.happened), "FloatingPointError",
                format("{} encountered in {}{}", kind.message, operation, note));
}

}  // namespace triode::numpy
