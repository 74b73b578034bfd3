// Printing. Commuting parts are sorted by their text, not by the age of their symbols, so the
// output depends on names alone and a program that is read back prints the same.

#include <triode/support/text.hpp>
#include <triode/symbolic/sym.hpp>

namespace triode {
namespace {

using Kind = Atom::Kind;

std::string wrap(const std::string& text, Precedence own, Precedence context) {
  return own < context ? "(" + text + ")" : text;
}

std::string sorted(std::vector<std::string> parts, std::string_view separator) {
  std::ranges::sort(parts);
  return join(parts, separator);
}

std::string magnitude(std::int64_t value) {
  const auto bits = static_cast<std::uint64_t>(value);
  return std::to_string(value < 0 ? -bits : bits);
}

std::string print_atom(const Atom& atom, const SymStyle& style, Precedence context) {
  if (atom.is_condition()) return format("i64({})", print_condition(atom.value(), style));
  const auto operand = [&](std::size_t k, Precedence inner = Precedence::any) {
    return print_integer(atom.operands()[k], style, inner);
  };
  const auto division = [&](const char* function, const char* sign) {
    if (style.cpp) return format("{}<i64>({}, {})", function, operand(0), operand(1));
    return wrap(operand(0, Precedence::unary) + sign + operand(1, Precedence::unary),
                Precedence::product, context);
  };
  const char* type = style.cpp ? "<i64>" : "";
  switch (atom.kind()) {
    case Kind::floor_div: return division("floor_div", " // ");
    case Kind::mod: return division("mod", " % ");
    case Kind::min: return format("min{}({})", type, sorted({operand(0), operand(1)}, ", "));
    case Kind::max: return format("max{}({})", type, sorted({operand(0), operand(1)}, ", "));
    case Kind::select:
      return format("select{}({}, {}, {})", type, print_condition(atom.operands()[0], style),
                    operand(1), operand(2));
    default: return style.name(atom.symbols().back());
  }
}

/// The term without its sign.
std::string print_term(const Term& term, const SymStyle& style, Precedence context) {
  const bool unit = term.coefficient == 1 || term.coefficient == -1;
  if (unit && term.factors.size() == 1) return print_atom(term.factors.front(), style, context);
  std::vector<std::string> factors;
  for (const Atom& factor : term.factors)
    factors.push_back(print_atom(factor, style, Precedence::unary));
  const std::string scale = unit ? "" : magnitude(term.coefficient) + " * ";
  return wrap(scale + sorted(factors, " * "), Precedence::product, context);
}

bool may_overflow(const Sym& value) {
  constexpr std::int64_t large = 1 << 16;
  const auto is_large = [](std::int64_t n, std::int64_t limit) { return n > limit || n < -limit; };
  return is_large(value.offset(), large * large) ||
         std::ranges::any_of(value.terms(), [&](const Term& term) {
           return term.factors.size() > 1 || is_large(term.coefficient, large);
         });
}

std::string print_unsigned(const Sym& value, const SymStyle& style) {
  const auto number = [](std::int64_t n) { return format("{}u", static_cast<std::uint64_t>(n)); };
  std::vector<std::string> terms;
  for (const Term& term : value.terms()) {
    std::vector<std::string> factors;
    if (term.coefficient != 1) factors.push_back(number(term.coefficient));
    for (const Atom& factor : term.factors)
      factors.push_back(format("u64({})", print_atom(factor, style, Precedence::any)));
    terms.push_back(sorted(factors, " * "));
  }
  if (value.offset() != 0) terms.push_back(number(value.offset()));
  return format("i64({})", sorted(terms, " + "));
}

/// `value` compared with zero, with terms moved so that neither side subtracts.
std::string print_comparison(const Atom& atom, const SymStyle& style) {
  const Sym& value = atom.operands().front();
  std::vector<Term> positive;
  for (const Term& term : value.terms())
    if (term.coefficient > 0) positive.push_back(term);
  const Sym left = Sym::sum(0, positive);
  const Sym right = left - value;
  const auto side = [&](const Sym& s) { return print_integer(s, style, Precedence::sum); };
  const Sym lower = right - right.offset();
  if (atom.kind() == Kind::non_negative) {
    if (left == 0) return side(lower) + " <= " + side(-Sym(right.offset()));
    if (right.offset() == 1 && lower != 0) return side(lower) + " < " + side(left);
    return side(left) + " >= " + side(right);
  }
  const char* sign = atom.kind() == Kind::zero ? " == " : " != ";
  if (lower != 0 && side(lower) < side(left)) return side(lower) + sign + side(lower + value);
  return side(left) + sign + side(right);
}

}  // namespace

std::string print_integer(const Sym& value, const SymStyle& style, Precedence context) {
  if (value == INT64_MIN && style.cpp) return "(-9223372036854775807 - 1)";
  if (value.constant())
    return wrap(std::to_string(value.offset()),
                value.offset() < 0 ? Precedence::unary : Precedence::primary, context);
  if (style.unsigned_products && may_overflow(value)) return print_unsigned(value, style);
  if (value.offset() == 0 && value.terms().size() == 1 && value.terms().front().coefficient > 0)
    return print_term(value.terms().front(), style, context);

  std::vector<std::string> added;
  std::vector<std::string> subtracted;
  for (const Term& term : value.terms()) {
    // A leading minus binds more tightly than a division does.
    const bool bare = term.coefficient == -1 && term.factors.size() == 1;
    (term.coefficient > 0 ? added : subtracted)
        .push_back(print_term(term, style, bare ? Precedence::unary : Precedence::product));
  }
  std::string text = sorted(added, " + ");
  if (!subtracted.empty()) text += (added.empty() ? "-" : " - ") + sorted(subtracted, " - ");
  if (value.offset() != 0) text += (value.offset() > 0 ? " + " : " - ") + magnitude(value.offset());
  return wrap(text, Precedence::sum, context);
}

std::string print_condition(const Sym& condition, const SymStyle& style, Precedence context) {
  if (const auto constant = condition.constant()) return *constant != 0 ? "true" : "false";
  const Atom* atom = condition.atom();
  if (atom == nullptr || !atom->is_condition())
    return print_condition(!equal(condition, 0), style, context);
  if (atom->kind() != Kind::all && atom->kind() != Kind::any)
    return wrap(print_comparison(*atom, style), Precedence::comparison, context);

  std::vector<std::string> parts;
  for (const Sym& operand : atom->operands())
    parts.push_back(print_condition(operand, style, Precedence::comparison));
  if (atom->kind() == Kind::all)
    return wrap(sorted(parts, style.cpp ? " && " : " and "), Precedence::all, context);
  return wrap(sorted(parts, style.cpp ? " || " : " or "), Precedence::any, context);
}

std::string to_string(const Sym& value) {
  const bool condition = value.atom() && value.atom()->is_condition();
  return condition ? print_condition(value, {}) : print_integer(value, {});
}

}  // namespace triode
