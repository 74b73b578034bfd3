// Division, extrema and conditions, with the rules that hold for all values of their operands.

#include <array>
#include <numeric>

#include <triode/support/integer.hpp>
#include <triode/symbolic/sym.hpp>

#include "memo.hpp"

namespace triode {
namespace {

using Kind = Atom::Kind;

Sym make(Kind kind, std::vector<Sym> operands) { return Atom(kind, std::move(operands)).value(); }

bool is(const Sym& value, Kind kind) { return value.atom() && value.atom()->kind() == kind; }

/// a = quotient * divisor + rest, taking the terms that the divisor's one term divides exactly.
struct Division {
  Sym quotient;
  Sym rest;
};

std::optional<Term> divide_term(Term term, const Term& divisor) {
  if (integer::mod(term.coefficient, divisor.coefficient) != 0) return std::nullopt;
  term.coefficient = integer::floor_div(term.coefficient, divisor.coefficient);
  for (const Atom& factor : divisor.factors) {
    const auto found = std::ranges::find(term.factors, factor);
    if (found == term.factors.end()) return std::nullopt;
    term.factors.erase(found);
  }
  return term;
}

Division divide(const Sym& a, const Sym& b) {
  if (a == b) return {1, 0};
  if (!b.constant() && (b.offset() != 0 || b.terms().size() != 1)) return {0, a};
  const Term divisor = b.constant() ? Term{b.offset(), {}} : b.terms().front();
  std::vector<Term> whole;
  for (const Term& term : a.terms())
    if (auto part = divide_term(term, divisor)) whole.push_back(std::move(*part));
  const Sym quotient =
      Sym::sum(b.constant() ? integer::floor_div(a.offset(), b.offset()) : 0, std::move(whole));
  return {quotient, a - quotient * b};
}

std::int64_t common_factor(const Sym& value) {
  std::int64_t factor = 0;
  for (const Term& term : value.terms()) {
    if (term.coefficient == INT64_MIN) return 1;
    factor = std::gcd(factor, term.coefficient);
  }
  return factor;
}

Sym non_negative(const Sym& value) {
  if (const auto constant = value.constant()) return Sym::truth(*constant >= 0);
  const std::int64_t factor = common_factor(value);
  return make(Kind::non_negative, {factor == 1 ? value : divide(value, factor).quotient});
}

Sym zero_test(Kind kind, const Sym& value) {
  if (const auto constant = value.constant())
    return Sym::truth((*constant == 0) == (kind == Kind::zero));
  if (value.atom() && value.atom()->is_condition()) return kind == Kind::zero ? !value : value;
  const std::int64_t factor = common_factor(value);
  if (value.offset() % factor != 0) return Sym::truth(kind == Kind::non_zero);
  const Sym reduced = factor == 1 ? value : divide(value, factor).quotient;
  return make(kind, {reduced.terms().front().coefficient < 0 ? -reduced : reduced});
}

Sym extremum(Kind kind, const Sym& a, const Sym& b) {
  if (const auto gap = (a - b).constant()) return (*gap < 0) == (kind == Kind::min) ? a : b;
  return compare(a, b) > 0 ? make(kind, {a, b}) : make(kind, {b, a});
}

Sym connective(Kind kind, std::span<const Sym> conditions) {
  const bool neutral = kind == Kind::all;
  std::vector<Sym> operands;
  for (const Sym& condition : conditions) {
    if (const auto constant = condition.constant()) {
      if ((*constant != 0) != neutral) return Sym::truth(!neutral);
    } else if (is(condition, kind)) {
      const auto inner = condition.atom()->operands();
      operands.insert(operands.end(), inner.begin(), inner.end());
    } else {
      operands.push_back(condition);
    }
  }
  std::ranges::sort(operands, [](const Sym& a, const Sym& b) { return compare(a, b) < 0; });
  operands.erase(std::unique(operands.begin(), operands.end()), operands.end());
  if (operands.empty()) return Sym::truth(neutral);
  return operands.size() == 1 ? operands.front() : make(kind, std::move(operands));
}

Sym at_least(const Sym& a, const Sym& b) { return non_negative(a - b); }
Sym same(const Sym& a, const Sym& b) { return zero_test(Kind::zero, a - b); }
Sym both(const Sym& a, const Sym& b) { return connective(Kind::all, std::array{a, b}); }
Sym either(const Sym& a, const Sym& b) { return connective(Kind::any, std::array{a, b}); }

Sym negation(const Sym& condition, const Sym&) {
  const Atom* atom = condition.atom();
  if (atom == nullptr || !atom->is_condition()) return zero_test(Kind::zero, condition);
  const Sym& first = atom->operands().front();
  if (atom->kind() == Kind::non_negative) return non_negative(-first - 1);
  if (atom->kind() == Kind::zero) return make(Kind::non_zero, {first});
  if (atom->kind() == Kind::non_zero) return make(Kind::zero, {first});
  std::vector<Sym> negated;
  for (const Sym& operand : atom->operands()) negated.push_back(!operand);
  return connective(atom->kind() == Kind::all ? Kind::any : Kind::all, negated);
}

}  // namespace

Sym floor_div(const Sym& a, const Sym& b) {
  if (b.constant() == 0) return 0;
  const auto [quotient, rest] = divide(a, b);
  // NumPy's 0 // 0 is 0, so even `n // n` is 1 only where n is not zero.
  Sym whole = quotient == 0 ? 0 : quotient * !equal(b, 0);
  if (rest.constant() && (b.constant() || rest == 0)) return whole;
  return whole + make(Kind::floor_div, {rest, b});
}

Sym ceil_div(const Sym& a, const Sym& b) { return floor_div(a - 1, b) + 1; }

Sym mod(const Sym& a, const Sym& b) {
  if (b.constant() == 0) return 0;
  Sym rest = divide(a, b).rest;
  if (rest.constant() && (b.constant() || rest == 0)) return rest;
  return make(Kind::mod, {rest, b});
}

Sym min(const Sym& a, const Sym& b) { return extremum(Kind::min, a, b); }
Sym max(const Sym& a, const Sym& b) { return extremum(Kind::max, a, b); }

Sym select(const Sym& condition, const Sym& then, const Sym& otherwise) {
  if (const auto constant = condition.constant()) return *constant != 0 ? then : otherwise;
  return then == otherwise ? then : make(Kind::select, {condition, then, otherwise});
}

Sym operator>=(const Sym& a, const Sym& b) {
  // Constants are compared directly, because their difference may wrap.
  return a.constant() && b.constant() ? Sym::truth(a.offset() >= b.offset())
                                      : detail::remembered(at_least, a, b);
}
Sym operator<=(const Sym& a, const Sym& b) { return b >= a; }
Sym operator<(const Sym& a, const Sym& b) {
  return a.constant() && b.constant() ? Sym::truth(a.offset() < b.offset()) : b - 1 >= a;
}
Sym operator>(const Sym& a, const Sym& b) { return b < a; }
Sym equal(const Sym& a, const Sym& b) { return detail::remembered(same, a, b); }
Sym operator&&(const Sym& a, const Sym& b) {
  return a.constant() == 1 && !b.constant() ? b : detail::remembered(both, a, b);
}
Sym operator||(const Sym& a, const Sym& b) { return detail::remembered(either, a, b); }
Sym operator!(const Sym& condition) { return detail::remembered(negation, condition); }

std::vector<Sym> conjuncts(const Sym& condition) {
  if (condition == 1) return {};
  if (!is(condition, Kind::all)) return {condition};
  const auto operands = condition.atom()->operands();
  return {operands.begin(), operands.end()};
}

Sym combine(Kind kind, std::span<const Sym> operands) {
  switch (kind) {
    case Kind::symbol: break;
    case Kind::floor_div: return floor_div(operands[0], operands[1]);
    case Kind::mod: return mod(operands[0], operands[1]);
    case Kind::min:
    case Kind::max: return extremum(kind, operands[0], operands[1]);
    case Kind::select: return select(operands[0], operands[1], operands[2]);
    case Kind::non_negative: return non_negative(operands[0]);
    case Kind::zero:
    case Kind::non_zero: return zero_test(kind, operands[0]);
    case Kind::all:
    case Kind::any: return connective(kind, operands);
  }
  return operands.front();
}

}  // namespace triode
