#include <triode/cfamily/expressions.hpp>

#include <cctype>
#include <cmath>

#include <triode/support/diagnostic.hpp>
#include <triode/support/text.hpp>

namespace triode::cfamily {
namespace {

/// C++'s keywords, and the names that generated code relies on, each between spaces.
constexpr std::string_view reserved =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t"
    " char32_t class compl concept const consteval constexpr constinit const_cast continue co_await"
    " co_return co_yield decltype default delete do double dynamic_cast else enum explicit export"
    " extern false float for friend goto if inline int long mutable namespace new noexcept not"
    " not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires"
    " return short signed sizeof static static_assert static_cast struct switch template this"
    " thread_local throw true try typedef typeid typename typeof union unsigned using virtual void"
    " volatile wchar_t while xor xor_eq linux unix"
    " allocate arguments Array Blocks Streams c_library call combining copy_bytes fail fold"
    " in_chunks inf interrupted safepoint most_chunks nan"
    " parallel pairwise power result rounded routine Scalar Scratch Storage Task wide_cast"
    " any_pow narrow_floor_div narrow_mod wide_float_mod wide_floor_div wide_mod ";

std::string identifier(const std::string& name) {
  std::string text;
  for (const char c : name) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte >= 0x80) {
      text += {"0123456789abcdef"[byte >> 4U], "0123456789abcdef"[byte & 15U]};
    } else if (std::isalnum(byte) != 0) {
      text += c;
    } else if (!text.empty() && text.back() != '_') {
      text += '_';
    }
  }
  if (text.empty() || std::isdigit(text.front()) != 0 || text.starts_with("TRIODE") ||
      text.starts_with("triode"))
    text.insert(text.begin(), 'v');
  const bool taken = reserved.find(" " + text + " ") != std::string_view::npos ||
                     parse_prim(text) || parse_dtype(text, dtype_count);
  return taken ? text + "_" : text;
}

bool may_overflow(Prim prim) {
  return prim == Prim::add || prim == Prim::sub || prim == Prim::mul || prim == Prim::neg;
}

/// C++ widens these to int, so their results must be narrowed again.
bool is_promoted(DType dtype) { return size_of(dtype) < 4; }

bool is_wide_cast(const Expr& cast) {
  const DType from = cast.operand(0).dtype();
  return from == DType::i64 ? real_type(cast.dtype()) == DType::f64
                            : is_float(from) && from != DType::f16 && cast.dtype() == DType::i64;
}

std::string literal(const Scalar& value) {
  if (is_integer(value.dtype))
    return value.dtype == DType::u64 ? format("u64({}u)", value)
                                     : format("{}({})", value.dtype, value);
  if (value.dtype == DType::f16) return format("cast<f16>({})", literal(value.cast(DType::f64)));
  const DType part = real_type(value.dtype);
  if (is_complex(value.dtype))
    return format("complex({}, {})", literal({part, 0, value.real}),
                  literal({part, 0, value.imag}));
  if (!std::isfinite(value.real)) return format("{}({})", part, value);
  const std::string digits = to_string(value) + (part == DType::f32 ? "f" : "");
  return std::signbit(value.real) ? "(" + digits + ")" : digits;
}

/// The name of the form that a quotient or a remainder takes in a vector loop, if it has one.
std::optional<std::string> vector_division(const Expr& expr) {
  const DType dtype = expr.dtype();
  if (expr.is(Prim::mod) && is_float(dtype)) return "wide_float_mod";
  if (!(expr.is(Prim::floor_div) || expr.is(Prim::mod)) || !is_integer(dtype) ||
      dtype == DType::u64)
    return std::nullopt;
  return dtype == DType::i64 ? format("wide_{}", expr.prim())
                             : format("narrow_{}<{}>", expr.prim(), dtype);
}

}  // namespace

Expressions::Expressions(bool strict, Target target)
    : names(identifier),
      strict_(strict),
      target_(target),
      style_{[this](const Symbol& symbol) { return names(symbol); }, true} {}

const char* Expressions::sign_of(Prim prim, DType dtype) const {
  if (target_ == Target::device && is_integer(dtype) && may_overflow(prim)) return nullptr;
  switch (prim) {
    case Prim::add: return " + ";
    case Prim::sub: return " - ";
    case Prim::mul: return " * ";
    case Prim::div: return " / ";
    case Prim::bit_and: return " & ";
    case Prim::bit_or: return " | ";
    case Prim::bit_xor: return " ^ ";
    case Prim::eq: return " == ";
    case Prim::ne: return " != ";
    case Prim::lt: return " < ";
    case Prim::le: return " <= ";
    case Prim::neg: return "-";
    case Prim::invert: return dtype == DType::b8 ? "!" : "~";
    default: return nullptr;
  }
}

/// How tightly the text for `expr` binds. Bitwise operators get parentheses wherever they nest.
Precedence Expressions::precedence_of(const Expr& expr) const {
  const DType operands = expr.operands().back().dtype();
  if (!sign_of(expr.prim(), operands)) return Precedence::primary;
  switch (expr.prim()) {
    case Prim::eq:
    case Prim::ne:
    case Prim::lt:
    case Prim::le: return Precedence::comparison;
    default: break;
  }
  if (is_promoted(operands)) return Precedence::primary;
  if (expr.is(Prim::add) || expr.is(Prim::sub)) return Precedence::sum;
  if (expr.is(Prim::mul) || expr.is(Prim::div)) return Precedence::product;
  return expr.operands().size() == 1 ? Precedence::unary : Precedence::any;
}

std::string Expressions::operator()(const Sym& value, Precedence context) const {
  if (hoisted.empty()) return print_integer(value, style_, context);
  Sym shorter = value.offset();
  for (const Term& term : value.terms()) {
    Sym part = term.coefficient;
    for (const Atom& factor : term.factors) {
      const auto known = std::ranges::find(hoisted, factor, &std::pair<Atom, Symbol>::first);
      part = part * (known == hoisted.end() ? factor.value() : known->second);
    }
    shorter = shorter + part;
  }
  return print_integer(shorter, style_, context);
}

std::string Expressions::condition(const Sym& holds) const {
  return print_condition(holds, style_);
}

std::string Expressions::list(const std::vector<Sym>& values) const {
  return join(values, ", ", [&](const Sym& value) { return (*this)(value); });
}

std::string Expressions::operator()(const Memlet& element) const {
  if (const auto variable = variables.find(element.container); variable != variables.end())
    return variable->second;
  std::vector<std::string> parts;
  for (std::size_t axis = 0; axis < element.index.size(); ++axis) {
    const Sym& subscript = element.index[axis];
    const Sym& stride = element.container.strides()[axis];
    if (subscript == 0) continue;
    parts.push_back(stride == 1 || subscript.constant()
                        ? (*this)(subscript * stride, Precedence::sum)
                        : format("{} * {}", (*this)(subscript, Precedence::product),
                                 (*this)(stride, Precedence::product)));
  }
  const bool narrow =
      target_ == Target::device && !element.container.address(element.index).constant();
  return format(narrow ? "{}[ix({})]" : "{}[{}]", names(element.container),
                parts.empty() ? "0" : join(parts, " + "));
}

std::string Expressions::apply(Prim prim, DType dtype,
                               const std::vector<std::string>& operands) const {
  const char* sign = sign_of(prim, dtype);
  // An explicit type keeps an integer literal, which is an int, from deciding.
  if (sign == nullptr)
    return format(dtype == DType::i64 ? "{}<i64>({})" : "{}({})", prim, join(operands));
  const std::string text = operands.size() == 1 ? sign + operands.front() : join(operands, sign);
  const bool narrow = is_promoted(dtype) && prim != Prim::eq && prim != Prim::ne &&
                      prim != Prim::lt && prim != Prim::le;
  return narrow ? format("{}({})", dtype, text) : text;
}

/// NumPy itself squares and inverts directly. Other small powers are reduced unless strict.
std::optional<std::string> Expressions::constant_power(const Expr& expr) const {
  const std::optional<Scalar> exponent = expr.operand(1).constant();
  if (!exponent || exponent->imag != 0) return std::nullopt;
  const double n = exponent->cast(DType::f64).real;
  const bool exact = n == 2 || n == -1 || !is_float(expr.dtype());
  if (!(std::fabs(n) <= 8) || (strict_ && !exact) || (n < 0 && is_integer(expr.dtype())))
    return std::nullopt;
  const std::string base = (*this)(expr.operand(0));
  if (n == std::trunc(n))
    return format("power<{}, {}>({})", static_cast<int>(n), expr.dtype(), base);
  if (2 * n != std::trunc(2 * n) || !is_float(expr.dtype())) return std::nullopt;
  // NumPy takes the root for 0.5. For any other power, a negative zero counts as zero.
  const std::string radicand = n == 0.5 ? base : (*this)(expr.operand(0), Precedence::sum) + " + 0";
  return format("power<{}>(sqrt({}))", static_cast<int>(2 * n), radicand);
}

/// A lambda keeps the user's names out of the plugin's sight, and is inlined.
std::string Expressions::plugin_function(const Expr& expr) const {
  const char* language = target_ == Target::device ? "CUDA C++" : "C++";
  const std::string body = expr.function()->spelling(language);
  if (body.empty())
    fail("the plugin that provides '{}' does not give it in {}", expr.function()->name, language);
  const auto parameter = [&](const Expr& e) {
    return format("{} x{}", e.dtype(), &e - expr.operands().data());
  };
  return format("[]({}) -> {} { {}\n}({})", join(expr.operands(), ", ", parameter), expr.dtype(),
                body, join(expr.operands(), ", ", [&](const Expr& e) { return (*this)(e); }));
}

/// A GPU has no C library, and the other functions are the same in every one.
bool Expressions::calls_c_library(const Expr& expr) const {
  const Prim prim = expr.prim();
  return expr.maths() == Maths::libm && target_ == Target::host && is_float(expr.dtype()) &&
         (prim == Prim::pow || (prim > Prim::sqrt && prim <= Prim::erfc));
}

std::string Expressions::operator()(const Expr& expr, Precedence context) const {
  if (expr.load())
    return format(expr.dtype() == DType::b8 ? "bool({})" : "{}", (*this)(*expr.load()));
  if (const Sym* value = expr.symbolic()) {
    const SymStyle style{style_.name, true, target_ == Target::device};
    if (expr.dtype() == DType::b8) return print_condition(*value, style, context);
    return style.unsigned_products ? print_integer(*value, style, context)
                                   : (*this)(*value, context);
  }
  if (const auto value = expr.constant()) return literal(*value);
  if (expr.is(Prim::cast))
    return format("{}<{}>({})", vector && is_wide_cast(expr) ? "wide_cast" : "cast", expr.dtype(),
                  (*this)(expr.operand(0)));
  if (const auto division = vector ? vector_division(expr) : std::nullopt)
    return format("{}({}, {})", *division, (*this)(expr.operand(0)), (*this)(expr.operand(1)));
  if (expr.function()) return plugin_function(expr);
  if (calls_c_library(expr))
    return format("c_library::{}({})", expr.prim(),
                  join(expr.operands(), ", ", [&](const Expr& e) { return (*this)(e); }));
  const bool unfused = strict_ && target_ == Target::host && is_float(expr.dtype());
  if (expr.is(Prim::pow) && unfused && expr.dtype() != DType::f16 && !expr.operand(1).constant())
    return format("any_pow({}, {})", (*this)(expr.operand(0)), (*this)(expr.operand(1)));
  if (expr.is(Prim::pow))
    if (const auto reduced = constant_power(expr))
      return format(unfused ? "rounded({})" : "{}", *reduced);

  const DType dtype = expr.operands().back().dtype();
  const Precedence own = precedence_of(expr);
  const bool chains = own == Precedence::sum || own == Precedence::product;
  std::vector<std::string> operands;
  for (const Expr& operand : expr.operands()) {
    Precedence needed = sign_of(expr.prim(), dtype) ? Precedence::primary : Precedence::any;
    if (chains)
      needed = operands.empty() ? own : static_cast<Precedence>(static_cast<int>(own) + 1);
    if (own == Precedence::comparison) needed = Precedence::sum;
    operands.push_back((*this)(operand, needed));
  }
  const std::string text = apply(expr.prim(), dtype, operands);
  if (unfused && expr.is(Prim::mul)) return format("rounded({})", text);
  return own < context ? "(" + text + ")" : text;
}

}  // namespace triode::cfamily
