// Universal functions: for each, how it is typed and what it computes for one element.

#include <limits>
#include <numbers>

#include "float_errors.hpp"
#include "formulas.hpp"

namespace triode::numpy {
namespace {

using X = std::span<const Expr>;

/// The type that the operands are converted to, given their common one.
enum class Typing : std::uint8_t {
  common,
  numeric,     ///< A bool counts as an int8.
  inexact,     ///< An integer takes the smallest float that holds it.
  division,    ///< An integer is a float64.
  logical,     ///< Everything is a bool.
  comparison,  ///< As common, but exact for every pair of integers.
};

struct Ufunc {
  int arity;
  Typing typing;
  /// Decides which types are accepted. Without a formula, it is also what is computed.
  Prim prim;
  Expr (*formula)(X) = nullptr;
};

bool boolean(const Expr& x) { return x.dtype() == DType::b8; }

/// Complex numbers are ordered by their real parts, then by their imaginary ones.
Expr before(Prim prim, const Expr& x, const Expr& y) {
  if (!is_complex(x.dtype())) return f(prim, x, y);
  return (f(Prim::lt, re(x), re(y)) & ~is_nan(im(x)) & ~is_nan(im(y))) |
         (f(Prim::eq, re(x), re(y)) & f(prim, im(x), im(y)));
}

template <Prim on_floats, Prim on_integers, Prim on_bools>
Expr by_type(X x) {
  return f(is_inexact(x[0].dtype()) ? on_floats
           : boolean(x[0])          ? on_bools
                                    : on_integers,
           x[0], x[1]);
}

template <Prim prim>
Expr rounded(X x) {
  return is_float(x[0].dtype()) ? f(prim, x[0]) : x[0];
}

Expr power(X x) {
  if (is_inexact(x[0].dtype()) && x[1] == like(x[1], 0.5)) return f(Prim::sqrt, x[0]);
  return f(Prim::pow, x[0], x[1]);
}

/// For an exponent that is one number, NumPy replaces some powers by operations that round once.
/// Those have no slope by the exponent, so a derivative does without them.
template <bool may_be_half>
Expr uniform_power(X x) {
  const auto is = [&](double exponent) { return f(Prim::eq, x[1], like(x[1], exponent)); };
  const Expr whole = select(is(2), x[0] * x[0], select(is(-1), like(x[0], 1) / x[0], power(x)));
  return may_be_half ? select(is(0.5), f(Prim::sqrt, x[0]), whole) : whole;
}

/// The factor is a quotient in the operand's own precision.
Expr degrees(X x) { return x[0] * (like(x[0], 180) / like(x[0], std::numbers::pi)); }
Expr radians(X x) { return x[0] * (like(x[0], std::numbers::pi) / like(x[0], 180)); }

Expr sign(X x) {
  const Expr zero = like(x[0], 0);
  return select(f(Prim::lt, zero, x[0]), like(zero, 1),
                select(f(Prim::lt, x[0], zero), like(zero, -1), select(is_nan(x[0]), x[0], zero)));
}

/// The formula has no kink where the two are equal, so it has the right derivatives there.
template <bool in_base_two>
Expr logaddexp(X x) {
  const Expr rises = f(Prim::lt, x[0], x[1]);
  const Expr larger = select(rises, x[1], x[0]), smaller = select(rises, x[0], x[1]);
  const Expr rest = f(Prim::log1p, f(in_base_two ? Prim::exp2 : Prim::exp, smaller - larger));
  return select(f(Prim::eq, x[0], x[1]) & is_inf(x[0]), x[0],
                larger + rest * like(rest, in_base_two ? std::numbers::log2e : 1));
}

Expr scaled(const Expr& z, double factor) {
  return f(Prim::complex, re(z) * like(re(z), factor), im(z) * like(im(z), factor));
}

Expr complex_expm1(const Expr& z) {
  const Expr half = f(Prim::sin, im(z) * like(im(z), 0.5));
  return f(Prim::complex, f(Prim::expm1, re(z)) * f(Prim::cos, im(z)) - (half + half) * half,
           f(Prim::exp, re(z)) * f(Prim::sin, im(z)));
}

/// One infinite part decides the direction.
Expr complex_sign(const Expr& z) {
  const Expr length = f(Prim::abs, z);
  const Expr zero = like(length, 0);
  const auto part = [&](const Expr& own, const Expr& other) {
    const Expr infinite = select(
        is_inf(own),
        select(is_inf(other), like(own, std::numeric_limits<double>::quiet_NaN()), sign({&own, 1})),
        zero);
    return select(is_inf(z), infinite, select(f(Prim::eq, length, zero), zero, own / length));
  };
  return f(Prim::complex, part(re(z), im(z)), part(im(z), re(z)));
}

/// Unlike a complex division, it ends by dividing each part.
Expr complex_reciprocal(const Expr& z) {
  const Expr flat = f(Prim::le, f(Prim::abs, im(z)), f(Prim::abs, re(z)));
  const Expr large = select(flat, re(z), im(z)), small = select(flat, im(z), re(z));
  const Expr ratio = small / large, one = like(ratio, 1);
  const Expr length = large + small * ratio;
  return f(Prim::complex, select(flat, one, ratio) / length, -select(flat, ratio, one) / length);
}

/// For those that are not their primitive on complex numbers.
const std::map<std::string, Expr (*)(const Expr&)> complex_formulas{
    {"exp2", [](const Expr& z) { return f(Prim::exp, scaled(z, std::numbers::ln2)); }},
    {"expm1", complex_expm1},
    {"log2", [](const Expr& z) { return scaled(f(Prim::log, z), std::numbers::log2e); }},
    {"log10", [](const Expr& z) { return scaled(f(Prim::log, z), std::numbers::log10e); }},
    {"log1p",
     [](const Expr& z) { return f(Prim::log, f(Prim::complex, re(z) + like(re(z), 1), im(z))); }},
    {"rint",
     [](const Expr& z) { return f(Prim::complex, f(Prim::rint, re(z)), f(Prim::rint, im(z))); }},
    {"reciprocal", complex_reciprocal},
    {"sign", complex_sign}};

Expr heaviside(X x) {
  const Expr zero = like(x[0], 0);
  return select(f(Prim::eq, x[0], zero), x[1],
                select(is_nan(x[0]), x[0], f(Prim::lt, zero, x[0]).cast(zero.dtype())));
}

Expr lcm(X x) {
  return f(Prim::floor_div, f(Prim::abs, x[0]), f(Prim::gcd, x[0], x[1])) * f(Prim::abs, x[1]);
}

/// NumPy divides an integer as a double, and converts the quotient back.
Expr reciprocal(X x) {
  const Expr real = is_integer(x[0].dtype()) ? x[0].cast(DType::f64) : x[0];
  return (like(real, 1) / real).cast(x[0].dtype());
}

using enum Typing;

// clang-format off
const std::map<std::string, Ufunc> ufuncs{
    {"add",           {2, common,     Prim::eq, by_type<Prim::add, Prim::add, Prim::bit_or>}},
    {"multiply",      {2, common,     Prim::eq, by_type<Prim::mul, Prim::mul, Prim::bit_and>}},
    {"maximum",       {2, common,     Prim::lt, by_type<Prim::max, Prim::max, Prim::bit_or>}},
    {"minimum",       {2, common,     Prim::lt, by_type<Prim::min, Prim::min, Prim::bit_and>}},
    {"fmax",          {2, common,     Prim::lt, by_type<Prim::fmax, Prim::max, Prim::bit_or>}},
    {"fmin",          {2, common,     Prim::lt, by_type<Prim::fmin, Prim::min, Prim::bit_and>}},
    {"subtract",      {2, common,     Prim::sub}},
    {"divide",        {2, division,   Prim::div}},
    {"floor_divide",  {2, numeric,    Prim::floor_div}},
    {"remainder",     {2, numeric,    Prim::mod}},
    {"fmod",          {2, numeric,    Prim::fmod}},
    {"power",         {2, numeric,    Prim::pow, power}},
    {"gcd",           {2, common,     Prim::gcd}},
    {"lcm",           {2, common,     Prim::gcd, lcm}},
    {"negative",      {1, common,     Prim::neg}},
    {"positive",      {1, common,     Prim::neg, [](X x) { return x[0]; }}},
    {"absolute",      {1, common,     Prim::eq,  [](X x) { return boolean(x[0]) ? x[0] : f(Prim::abs, x[0]); }}},
    {"fabs",          {1, inexact,    Prim::floor, [](X x) { return f(Prim::abs, x[0]); }}},
    {"sign",          {1, common,     Prim::min, sign}},
    {"square",        {1, numeric,    Prim::pow, [](X x) { return f(Prim::pow, x[0], like(x[0], 2)); }}},
    {"reciprocal",    {1, numeric,    Prim::pow, reciprocal}},
    {"conjugate",     {1, numeric,    Prim::neg, [](X x) { return is_complex(x[0].dtype()) ? f(Prim::complex, re(x[0]), -im(x[0])) : x[0]; }}},
    {"bitwise_and",   {2, common,     Prim::bit_and}},
    {"bitwise_or",    {2, common,     Prim::bit_or}},
    {"bitwise_xor",   {2, common,     Prim::bit_xor}},
    {"invert",        {1, common,     Prim::invert}},
    {"left_shift",    {2, numeric,    Prim::shl}},
    {"right_shift",   {2, numeric,    Prim::shr}},
    {"logical_and",   {2, logical,    Prim::bit_and}},
    {"logical_or",    {2, logical,    Prim::bit_or}},
    {"logical_xor",   {2, logical,    Prim::bit_xor}},
    {"logical_not",   {1, logical,    Prim::invert}},
    {"equal",         {2, comparison, Prim::eq}},
    {"not_equal",     {2, comparison, Prim::ne}},
    {"less",          {2, comparison, Prim::eq, [](X x) { return before(Prim::lt, x[0], x[1]); }}},
    {"less_equal",    {2, comparison, Prim::eq, [](X x) { return before(Prim::le, x[0], x[1]); }}},
    {"greater",       {2, comparison, Prim::eq, [](X x) { return before(Prim::lt, x[1], x[0]); }}},
    {"greater_equal", {2, comparison, Prim::eq, [](X x) { return before(Prim::le, x[1], x[0]); }}},
    {"isnan",         {1, common,     Prim::eq, [](X x) { return is_nan(x[0]); }}},
    {"isinf",         {1, common,     Prim::eq, [](X x) { return is_inf(x[0]); }}},
    {"isfinite",      {1, common,     Prim::eq, [](X x) { return is_finite(x[0]); }}},
    {"signbit",       {1, division,   Prim::signbit}},
    {"floor",         {1, common,     Prim::lt, rounded<Prim::floor>}},
    {"ceil",          {1, common,     Prim::lt, rounded<Prim::ceil>}},
    {"trunc",         {1, common,     Prim::lt, rounded<Prim::trunc>}},
    {"heaviside",     {2, inexact,    Prim::floor, heaviside}},
    {"logaddexp",     {2, inexact,    Prim::floor, logaddexp<false>}},
    {"logaddexp2",    {2, inexact,    Prim::floor, logaddexp<true>}},
    {"degrees",       {1, inexact,    Prim::floor, degrees}},
    {"radians",       {1, inexact,    Prim::floor, radians}},
    {"rint",    {1, inexact, Prim::rint}},   {"copysign", {2, inexact, Prim::copysign}},
    {"sqrt",    {1, inexact, Prim::sqrt}},   {"cbrt",     {1, inexact, Prim::cbrt}},
    {"exp",     {1, inexact, Prim::exp}},    {"exp2",     {1, inexact, Prim::exp2}},
    {"expm1",   {1, inexact, Prim::expm1}},  {"log",      {1, inexact, Prim::log}},
    {"log2",    {1, inexact, Prim::log2}},   {"log10",    {1, inexact, Prim::log10}},
    {"log1p",   {1, inexact, Prim::log1p}},  {"hypot",    {2, inexact, Prim::hypot}},
    {"sin",     {1, inexact, Prim::sin}},    {"arcsin",   {1, inexact, Prim::asin}},
    {"cos",     {1, inexact, Prim::cos}},    {"arccos",   {1, inexact, Prim::acos}},
    {"tan",     {1, inexact, Prim::tan}},    {"arctan",   {1, inexact, Prim::atan}},
    {"sinh",    {1, inexact, Prim::sinh}},   {"arcsinh",  {1, inexact, Prim::asinh}},
    {"cosh",    {1, inexact, Prim::cosh}},   {"arccosh",  {1, inexact, Prim::acosh}},
    {"tanh",    {1, inexact, Prim::tanh}},   {"arctanh",  {1, inexact, Prim::atanh}},
    {"arctan2", {2, inexact, Prim::atan2}},  {"nextafter", {2, inexact, Prim::nextafter}},
};
// clang-format on

const std::map<std::string, std::string> other_names{{"true_divide", "divide"},
                                                     {"mod", "remainder"},
                                                     {"pow", "power"},
                                                     {"abs", "absolute"},
                                                     {"conj", "conjugate"},
                                                     {"bitwise_not", "invert"},
                                                     {"rad2deg", "degrees"},
                                                     {"deg2rad", "radians"},
                                                     {"asin", "arcsin"},
                                                     {"acos", "arccos"},
                                                     {"atan", "arctan"},
                                                     {"atan2", "arctan2"},
                                                     {"asinh", "arcsinh"},
                                                     {"acosh", "arccosh"},
                                                     {"atanh", "arctanh"},
                                                     {"bitwise_invert", "invert"},
                                                     {"bitwise_left_shift", "left_shift"},
                                                     {"bitwise_right_shift", "right_shift"}};

/// For float16, the whole formula works in float32, and its result is rounded once.
Expr element_of(const Ufunc& ufunc, X x) {
  if (!ufunc.formula) return {ufunc.prim, {x.begin(), x.end()}};
  if (x[0].dtype() != DType::f16) return ufunc.formula(x);
  std::vector<Expr> wide;
  for (const Expr& operand : x) wide.push_back(operand.cast(DType::f32));
  Expr result = ufunc.formula(wide);
  if (boolean(result)) return result;
  // Of two zeros, a maximum or a minimum in float16 takes the first.
  const bool picks = ufunc.arity == 2 && ufunc.prim == Prim::lt;
  return (picks ? select(f(Prim::eq, wide[0], wide[1]), wide[0], result) : result).cast(DType::f16);
}

DType type_of(const Value& operand) { return result_type({&operand, 1}); }

DType operand_type(const Ufunc& ufunc, Args operands) {
  const DType type = result_type(operands);
  if (ufunc.typing == logical) return DType::b8;
  if (ufunc.typing == numeric && type == DType::b8) return DType::i8;
  if (is_inexact(type) || (ufunc.typing != inexact && ufunc.typing != division)) return type;
  if (ufunc.typing == division) return DType::f64;
  // Each operand is widened on its own, so int16 with uint16 is float32.
  int widest = 0;
  for (const Value& operand : operands) {
    const auto* number = operand.as<Number>();
    widest = std::max(widest, size_of(number && number->python ? type : type_of(operand)));
  }
  return widest == 1 ? DType::f16 : widest == 2 ? DType::f32 : DType::f64;
}

/// `dtype` names the result's type, which fixes the operands' only if the two are always the same.
DType forced_type(Tracer& t, const std::string& name, const Ufunc& ufunc, Args operands,
                  DType type) {
  const bool predicate = ufunc.typing == comparison || ufunc.typing == logical ||
                         name.starts_with("is") || name == "signbit";
  if (predicate || (name == "absolute" && is_complex(promote(result_type(operands), type))))
    t.refuse("np.{} cannot be compiled with 'dtype'; convert with astype() instead", name);
  for (const Value& operand : operands)
    if (result_type(std::vector<Value>{operand, type}) != type)
      require_same_kind(t, type_of(operand), type);
  return type;
}

/// Integers of different signedness, or a Python int that may not fit, are compared at full
/// width. A negative number is below every uint64.
std::optional<Value> compare_exactly(Tracer& t, Args operands, const Formula& formula) {
  const DType a = type_of(operands[0]);
  const DType b = type_of(operands[1]);
  if (!is_integer(a) || !is_integer(b) || a == b) return std::nullopt;
  const DType type = result_type(operands);
  const auto fits = [&](const Value& operand) {
    const auto* number = operand.as<Number>();
    if (!number || !number->python) return true;
    const std::optional<Scalar> value = number->expr.constant();
    return value && value->cast(type).integer == value->integer &&
           (value->integer >= 0 || is_signed(type));
  };
  if (is_integer(type) && std::ranges::all_of(operands, fits)) return std::nullopt;
  const auto wide = [](DType d) { return d == DType::u64 ? d : DType::i64; };
  return elementwise(t, operands, {wide(a), wide(b)}, [formula](X x) {
    if (x[0].dtype() == x[1].dtype()) return formula(x);
    const bool first = x[0].dtype() == DType::i64;
    const Expr negative = f(Prim::lt, x[first ? 0 : 1], Expr(Sym(0)));
    return select(negative,
                  formula(std::vector{Expr(Sym(first ? 0 : 1)), Expr(Sym(first ? 1 : 0))}),
                  formula(std::vector{x[0].cast(DType::u64), x[1].cast(DType::u64)}));
  });
}

void check_integer_power(Tracer& t, Args operands, const Value& result) {
  const Value negative = t.call("numpy.less", {operands[1], Value::integer(0)});
  const Value any = negative.as<Array>() ? t.call("numpy.any", {negative}) : negative;
  Expr allowed = ~any.as<Number>()->expr;
  if (result.as<Array>() && allowed != Expr::condition(1))
    allowed = allowed | Expr::condition(equal(product(result.as<Array>()->shape()), 0));
  t.require(allowed, "ValueError", "Integers to negative integer powers are not allowed.");
}

bool is_run_time_scalar(const Value& operand) {
  const auto* number = operand.as<Number>();
  return number ? !number->expr.constant() : operand.as<Array>()->rank() == 0;
}

Value compute(Tracer& t, const std::string& name, const Ufunc& ufunc, std::vector<Value> operands,
              const Value& dtype) {
  for (Value& operand : operands) operand = to_operand(t, operand);
  const Formula formula = [ufunc](X x) { return element_of(ufunc, x); };
  if (ufunc.typing == comparison && dtype.is_none())
    if (const auto exact = compare_exactly(t, operands, formula)) return *exact;
  const DType type = dtype.is_none() ? operand_type(ufunc, operands)
                                     : forced_type(t, name, ufunc, operands, to_dtype(t, dtype));
  if (is_complex(type) && complex_formulas.contains(name))
    return elementwise(t, operands, {type},
                       [own = complex_formulas.at(name)](X x) { return own(x[0]); });
  if (!accepts(ufunc.prim, type)) {
    if (name == "nextafter" && type == DType::f16)
      t.refuse("np.nextafter cannot be compiled for float16");
    if (is_complex(type))
      t.refuse("np.{} cannot be compiled for {}; write it out in real, floating-point terms", name,
               numpy_name(type));
    t.raise("TypeError", format("ufunc '{}' is not supported for {}", name, numpy_name(type)));
  }
  if (name == "power" && is_float(type) && type != DType::f16 && t.program.strict &&
      t.derivatives.empty() && operands[0].as<Array>() && is_run_time_scalar(operands[1]))
    return elementwise(t, operands, {type, type},
                       is_float(type_of(operands[1])) ? uniform_power<true> : uniform_power<false>);
  Value value = elementwise(t, operands, std::vector(operands.size(), type), formula);
  if (name == "power" && is_signed(type)) check_integer_power(t, operands, value);
  return value;
}

/// As np.where, but a number if all three are.
Value choice(Tracer& t, Args a) {
  const std::vector<Value> operands{to_operand(t, a[0]), to_operand(t, a[1]), to_operand(t, a[2])};
  const DType type = result_type(Args(operands).subspan(1));
  return elementwise(t, operands, {DType::b8, type, type},
                     [](X x) { return select(x[0], x[1], x[2]); });
}

Value where(Tracer& t, Args a) {
  if (a[1].is_none() && a[2].is_none()) return t.call("numpy.nonzero", {a[0]});
  if (a[1].is_none() || a[2].is_none())
    t.raise("ValueError", "either both or neither of x and y should be given");
  return to_array(t, choice(t, a));
}

/// Keeps what `out` holds wherever the mask is false. Without `out` those elements may be anything.
Value masked(Tracer& t, const Value& value, const Value& mask, const Value& out) {
  const Value chosen = to_mask(t, mask);
  const Value old = out.items() && out.items()->size() == 1 ? out.items()->front() : out;
  const Value other = old.as<Array>() ? old : Number{Expr::number(0, type_of(value))};
  require_same_kind(t, type_of(value), type_of(other));
  return elementwise(t, std::vector{chosen, value, other},
                     {DType::b8, type_of(other), type_of(other)},
                     [](X x) { return select(x[0], x[1], x[2]); });
}

Value apply(Tracer& t, const std::string& name, const Ufunc& ufunc, Args a) {
  const Args operands = a.first(ufunc.arity);
  const Value &out = a[ufunc.arity], &mask = a[ufunc.arity + 1], &dtype = a[ufunc.arity + 2];
  const Value value = compute(t, name, ufunc, {operands.begin(), operands.end()}, dtype);
  const auto is_scalar = [](const Value& operand) { return operand.as<Number>() != nullptr; };
  const bool as_operator =
      out.is_none() && dtype.is_none() && std::ranges::all_of(operands, is_scalar);
  const Faults faults = ufunc_faults(t, name, operands, value, mask, as_operator);
  Value result = deliver(t, mask.is_none() ? value : masked(t, value, mask, out), out);
  raise_faults(t, faults, name);
  return result;
}

Native define(const std::string& name, const Ufunc& ufunc) {
  const std::string signature = ufunc.arity == 1 ? "x" : "x1, x2";
  return {signature + ", /, out=None, *, where=None, dtype=None",
          [&name, &ufunc](Tracer& t, Args a) { return apply(t, name, ufunc, a); }};
}

/// For a complex array, a view of one part of each element.
Value part(Tracer& t, const Value& value, bool imaginary) {
  if (const auto* number = value.as<Number>())
    return Number{imaginary ? im(number->expr) : re(number->expr), number->python};
  const Array array = to_array(t, value);
  const DType type = real_type(array.dtype());
  if (type == array.dtype() && !imaginary) return array;
  if (type == array.dtype())
    return to_stored(t, t.call("numpy.zeros_like", {array, type, std::string("A")})).read_only();
  const Container whole = t.store(array).container(t);
  std::vector<Sym> strides = whole.strides();
  for (Sym& stride : strides) stride = 2 * stride;
  const Layout layout = Layout::strided(whole.shape(), strides);
  return Array(t.declare(Container::view(whole.name(), type, layout, whole, imaginary ? 1 : 0)),
               array.writeable(), array.order());
}

}  // namespace

void define_ufuncs(Table& table) {
  for (const auto& [name, ufunc] : ufuncs) {
    table[name] = define(name, ufunc);
    if (ufunc.arity == 1) continue;
    for (const std::string method : {"outer", "at", "accumulate", "reduce", "reduceat"})
      table[name + "." + method] =
          Value(Builtin{"numpy._ufunc_" + method, {Builtin{"numpy." + name}}});
  }
  for (const auto& [name, usual] : other_names) table[name] = Value(Builtin{"numpy." + usual});
  table["where"] = Native{"condition, x=None, y=None, /", where};
  table["_where"] = Native{"condition, x, y", choice};
  table["real"] = table["ndarray.real.get"] =
      Native{"val", [](Tracer& t, Args a) { return part(t, a[0], false); }};
  table["imag"] = table["ndarray.imag.get"] =
      Native{"val", [](Tracer& t, Args a) { return part(t, a[0], true); }};
}

}  // namespace triode::numpy
