#include "spelling.hpp"

#include <cctype>
#include <cmath>

#include <triode/support/text.hpp>

namespace triode::sdfg {
namespace {

constexpr std::string_view reserved =
    " False None True and as assert async await break class continue def del elif else except"
    " finally for from global if import in is lambda nonlocal not or pass raise return try while"
    " with yield alignas alignof asm auto bitand bitor bool case catch char compl concept const"
    " constexpr decltype default delete do double enum explicit export extern false float friend"
    " goto inline int long main mutable namespace new noexcept nullptr operator private protected"
    " public register requires short signed sizeof static struct switch template this throw true"
    " typedef typeid typename union unsigned using virtual void volatile xor dace math std triode"
    " nan inf min max abs real imag floor ceil trunc rint fmod fmin fmax copysign nextafter"
    " signbit gcd exp2 expm1 log2 log1p cbrt py_floor py_mod int_floor int_ceil round And Or Mod"
    " Is Attr Min Max errno NULL EOF ";

std::string typed(DType dtype, const std::string& text) {
  return format("dace.{}({})", numpy_name(dtype), text);
}

std::string real_literal(double value) {
  if (std::isnan(value)) return "(1e999 - 1e999)";
  if (std::isinf(value)) return value > 0 ? "1e999" : "(-1e999)";
  const std::string digits = to_string(Scalar::of(value));
  return std::signbit(value) ? "(" + digits + ")" : digits;
}

std::string integer_literal(std::int64_t value) {
  return value == INT64_MIN ? format("({} - 1)", value + 1)
         : value < 0        ? format("({})", value)
                            : text_of(value);
}

std::string literal(const Scalar& value) {
  const DType type = value.dtype;
  if (type == DType::b8) return value.integer != 0 ? "True" : "False";
  if (is_complex(type))
    return typed(type, real_literal(value.real) + ", " + real_literal(value.imag));
  if (is_float(type))
    return type == DType::f64 ? real_literal(value.real) : typed(type, real_literal(value.real));
  return typed(type, integer_literal(value.integer));
}

std::string polynomial(const Sym& value, const std::function<std::string(const Atom&)>& show) {
  std::string text;
  for (const Term& term : value.terms()) {
    text += term.coefficient < 0 ? (text.empty() ? "-" : " - ") : text.empty() ? "" : " + ";
    const std::string size = text_of(term.coefficient).substr(term.coefficient < 0 ? 1 : 0);
    text += (size == "1" ? "" : size + "*") + join(term.factors, "*", show);
  }
  if (text.empty()) return text_of(value.offset());
  return value.offset() == 0 ? text
                             : format("{} {} {}", text, value.offset() < 0 ? '-' : '+',
                                      text_of(value.offset()).substr(value.offset() < 0 ? 1 : 0));
}

class Sympy {
 public:
  Sympy(const Facts& facts, const Names& names) : facts_(facts), names_(names) {}

  std::string operator()(const Sym& value) const {
    return polynomial(value, [this](const Atom& atom) { return show(atom); });
  }

 private:
  std::string quotient(const Sym& a, const Sym& b) const {
    const Sympy& text = *this;
    if (!facts_.proves(b > 0)) {
      const Sym sign = max(-1, min(1, b));
      return signed_quotient(text(a * sign), text(max(1, max(b, -b))));
    }
    return facts_.proves(a >= 0) ? format("int_floor({}, {})", text(a), text(b))
                                 : signed_quotient(text(a), text(b));
  }

  static std::string signed_quotient(const std::string& a, const std::string& b) {
    return format("(int_floor(Max(0, {}), {}) - int_floor(Max(0, -({})) + ({}) - 1, {}))", a, b, a,
                  b, b);
  }

  std::string show(const Atom& atom) const {
    using enum Atom::Kind;
    const Sympy& text = *this;
    const std::span<const Sym> x = atom.operands();
    const auto all_of_them = [&] { return join(x, ", ", text); };
    switch (atom.kind()) {
      case symbol: return format("symbol(${}, dtype=dace.int64)", names_(atom.symbols().back()));
      case floor_div: return quotient(x[0], x[1]);
      case mod:
        return format("({} - ({})*{})",
                      text(facts_.proves(!equal(x[1], 0)) ? x[0] : x[0] * !equal(x[1], 0)),
                      text(x[1]), quotient(x[0], x[1]));
      case min:
      case all: return format("Min({})", all_of_them());
      case max:
      case any: return format("Max({})", all_of_them());
      case select: return format("({} + ({})*({}))", text(x[2]), text(x[0]), text(x[1] - x[2]));
      case non_negative: return format("Min(1, Max(0, {}))", text(x[0] + 1));
      case non_zero: return format("Min(1, Max({}, {}))", text(x[0]), text(-x[0]));
      case zero: return format("Max(0, Min({}, {}))", text(1 + x[0]), text(1 - x[0]));
    }
    return "";
  }

  const Facts& facts_;
  const Names& names_;
};

const char* sign_of(Prim prim, DType operands) {
  const bool truths = operands == DType::b8;
  switch (prim) {
    case Prim::add: return "+";
    case Prim::sub: return "-";
    case Prim::mul: return "*";
    case Prim::div: return "/";
    case Prim::bit_and: return truths ? "and" : "&";
    case Prim::bit_or: return truths ? "or" : "|";
    case Prim::bit_xor: return truths ? "!=" : "^";
    case Prim::eq: return "==";
    case Prim::ne: return "!=";
    case Prim::lt: return "<";
    case Prim::le: return "<=";
    default: return nullptr;
  }
}

}  // namespace

std::string identifier(const std::string& text) {
  if (text.starts_with("__return")) return text;
  std::string name;
  for (const char c : text) name += std::isalnum(static_cast<unsigned char>(c)) != 0 ? c : '_';
  if (name.empty() || std::isalpha(static_cast<unsigned char>(name[0])) == 0) name.insert(0, "v");
  return reserved.find(" " + name + " ") == std::string_view::npos ? name : name + "_";
}

std::string sympy(const Sym& value, const Facts& facts, const Names& names) {
  return Sympy(facts, names)(facts.simplify(value));
}

bool is_polynomial(const Sym& value) {
  const auto is_symbol = [](const Atom& atom) { return atom.kind() == Atom::Kind::symbol; };
  return std::ranges::all_of(value.terms(), [&](const Term& term) {
    return std::ranges::all_of(term.factors, is_symbol);
  });
}

std::string Python::integer(const Sym& value) const {
  return polynomial(value, [this](const Atom& one) {
    return one.is_condition() ? typed(DType::i64, atom(one)) : atom(one);
  });
}

std::string Python::condition(const Sym& holds) const {
  if (holds.constant()) return holds == 0 ? "False" : "True";
  return holds.atom() && holds.atom()->is_condition() ? atom(*holds.atom())
                                                      : format("({} != 0)", integer(holds));
}

std::string Python::atom(const Atom& atom) const {
  using enum Atom::Kind;
  const std::span<const Sym> x = atom.operands();
  const auto wide = [&] {
    return join(x, ", ", [&](const Sym& part) { return typed(DType::i64, integer(part)); });
  };
  const auto joined = [&](const char* word) {
    return "(" + join(x, word, [&](const Sym& part) { return condition(part); }) + ")";
  };
  switch (atom.kind()) {
    case symbol: return names_(atom.symbols().back());
    case floor_div:
    case mod: {
      const std::string call = format("{}({})", atom.kind() == mod ? "py_mod" : "py_floor", wide());
      return x[1].constant() ? call
                             : format("(dace.int64(0) if {} == 0 else {})", integer(x[1]), call);
    }
    case min: return format("min({})", wide());
    case max: return format("max({})", wide());
    case select: return format("({} if {} else {})", integer(x[1]), condition(x[0]), integer(x[2]));
    case non_negative: return format("({} >= 0)", integer(x[0]));
    case zero: return format("({} == 0)", integer(x[0]));
    case non_zero: return format("({} != 0)", integer(x[0]));
    case all: return joined(" and ");
    case any: return joined(" or ");
  }
  return "";
}

std::string Python::held(const Expr& expr) const {
  return expr.kind() == Expr::Kind::apply ? hold_((*this)(expr)) : (*this)(expr);
}

std::string Python::conversion(const Expr& value, DType to) const {
  const DType from = value.dtype();
  const std::string text = (*this)(value);
  if (to == DType::b8) return format("({} != {})", text, literal(Scalar{from}));
  if (is_complex(from) == is_complex(to)) return typed(to, text);
  return typed(to,
               is_complex(from) ? format("real({})", text) : typed(real_type(to), text) + ", 0");
}

/// The primitives whose namesakes in C++ trap, or forget a NaN.
std::string Python::guarded(const Expr& expr) const {
  const DType type = expr.dtype();
  const std::string a = held(expr.operand(0));
  const std::string b = held(expr.operand(1));
  const std::string zero = literal(Scalar{type});
  const auto unless_zero = [&](const std::string& text) {
    const bool safe = is_float(type) || expr.operand(1).constant().value_or(Scalar{}).integer != 0;
    return safe ? text : format("({} if {} == 0 else {})", zero, b, typed(type, text));
  };
  const auto in_width = [&] { return format("0 <= {} and {} < {}", b, b, 8 * size_of(type)); };
  switch (expr.prim()) {
    case Prim::floor_div: return unless_zero(format("py_floor({}, {})", a, b));
    case Prim::mod: return unless_zero(format("py_mod({}, {})", a, b));
    case Prim::fmod:
      return unless_zero(format(is_float(type) ? "fmod({}, {})" : "({} % {})", a, b));
    case Prim::shl: return format("({} << {} if {} else {})", a, b, in_width(), zero);
    case Prim::shr: return format("({} >> {} if {} else -1 if {} < 0 else 0)", a, b, in_width(), a);
    default:
      if (is_integer(type)) return format("{}({}, {})", expr.prim(), a, b);
      return format("({} if {} {} {} or {} != {} else {})", a, a, expr.is(Prim::min) ? '<' : '>', b,
                    a, a, b);
  }
}

std::string Python::operator()(const Expr& expr) const {
  const DType type = expr.dtype();
  if (const Sym* value = expr.symbolic()) {
    if (type == DType::b8) return condition(*value);
    // DaCe gives a map's index the type of its start, which may have 32 bits.
    const std::string sum =
        polynomial(*value, [this](const Atom& one) { return typed(DType::i64, atom(one)); });
    return value->atom() ? sum : typed(type, sum);
  }
  if (expr.constant()) return literal(*expr.constant());
  if (expr.load()) return load_(*expr.load());
  const auto operand = [&](int k) { return (*this)(expr.operand(k)); };
  const auto called = [&](const std::string& name) {
    return format("{}({})", name, join(expr.operands(), ", ", *this));
  };
  // C++ widens small integers.
  const auto narrowed = [&](const std::string& text) {
    return is_integer(type) && size_of(type) < 4 ? typed(type, text) : text;
  };
  if (const char* sign = sign_of(expr.prim(), expr.operand(0).dtype())) {
    const std::string left = operand(0);
    return narrowed(format("({} {} {})", left, sign, operand(1)));
  }
  switch (expr.prim()) {
    case Prim::cast: return conversion(expr.operand(0), type);
    case Prim::neg: return narrowed(format("(-{})", operand(0)));
    case Prim::invert:
      return narrowed(format(type == DType::b8 ? "(not {})" : "(~{})", operand(0)));
    case Prim::select: return format("({} if {} else {})", operand(1), operand(0), operand(2));
    case Prim::complex: return called("dace." + numpy_name(type));
    case Prim::abs: return is_unsigned(type) ? operand(0) : typed(type, called("abs"));
    case Prim::pow: return typed(type, called(is_integer(type) ? "math.ipow" : "math.pow"));
    case Prim::floor_div:
    case Prim::mod:
    case Prim::fmod:
    case Prim::shl:
    case Prim::shr:
    case Prim::min:
    case Prim::max: return typed(type, guarded(expr));
    case Prim::signbit: return called("signbit");
    case Prim::strong_mul:
      return format("({} if {} == 0 or {} == 0 else {} * {})", typed(type, "0"), operand(0),
                    operand(1), operand(0), operand(1));
    case Prim::extension:
      fail("DaCe has no function '{}'; save the program as .tir", expr.function()->name);
    default: {
      const std::string name = to_string(expr.prim());
      const bool is_plain = identifier(name) != name;
      return is_plain ? typed(type, called(name)) : called("math." + name);
    }
  }
}

}  // namespace triode::sdfg
