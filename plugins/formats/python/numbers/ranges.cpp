#include "ranges.hpp"

#include <cmath>

namespace triode::python {
namespace {

using Bound = Interval::Bound;

/// For each Premise. Two products under `bits_31` can still be added.
constexpr std::array<Bound, 8> parameter_limits{
    Interval::infinite, 0x1p61L, 0x1p40L, 0x1p31L - 0x1p24L, 0x1p26L, 0x1p20L, 0x1p15L, 62};

constexpr Interval any_size{0, 0x1p48L};

Range exactly(Bound value) { return Interval{value, value}; }

/// What is left of a range in a type that wraps.
Range wrapped(const Range& range, DType dtype) {
  return range.with(
      [](const Interval& found, const Interval& all) { return all.contains(found) ? found : all; },
      Interval::of(dtype));
}

/// The range's upper bound alone, or its lower one.
Range one_side(Range range, bool upper) {
  for (Interval& bounds : range.under)
    (upper ? bounds.lo : bounds.hi) = (upper ? -1 : 1) * Interval::infinite;
  return range;
}

Range tightened(const Range& range, const Range& bound) {
  Range both = range.with(intervals::meet, bound);
  return both.under == range.under ? range : both.under == bound.under ? bound : both;
}

/// Whether the term is some of the factors of `size`, which are all symbols.
bool divides(const Term& term, const Sym& size) {
  if (size.terms().size() != 1 || size.offset() != 0) return false;
  const std::vector<Atom>& factors = size.terms().front().factors;
  return std::ranges::all_of(term.factors, [&](const Atom& factor) {
    return std::ranges::count(term.factors, factor) <= std::ranges::count(factors, factor);
  });
}

}  // namespace

Range Range::with(Operation operation, const Range& other) const {
  Range result;
  for (std::size_t k = 0; k < under.size(); ++k)
    result.under[k] = operation(under[k], other.under[k]);
  if (result.under.front() == result.under.back()) return result;
  result.parameters = parameters;
  result.parameters.merge(other.parameters);
  return result;
}

Range operator+(const Range& a, const Range& b) { return a.with(operator+, b); }
Range operator-(const Range& a, const Range& b) { return a.with(operator-, b); }
Range operator*(const Range& a, const Range& b) { return a.with(operator*, b); }

Bound Ranges::allowance(const Symbol& parameter, std::size_t premise) const {
  const Bound given = std::fabs(static_cast<Bound>(builder_.example(parameter).value_or(0)));
  const Bound limit = parameter_limits.at(premise);
  return given <= limit ? limit : std::min(2 * given, allowance(parameter, premise - 1));
}

void Ranges::add_parameter(const Symbol& symbol, bool is_size) {
  Range range(is_size ? any_size : Interval::of(DType::i64));
  for (std::size_t k = 0; k < range.under.size(); ++k)
    range.under[k] = intervals::meet(range.under[k], Interval::around_zero(allowance(symbol, k)));
  range.parameters.insert(symbol);
  note(symbol, range);
}

void Ranges::add_size(const Sym& size) {
  if (!size.constant() && std::ranges::count(sizes_, size) == 0) sizes_.push_back(size);
}

void Ranges::note(const Container& scalar, const Range& range) {
  scalars_.insert_or_assign(scalar, range);
}

void Ranges::note(const Symbol& symbol, const Range& range) {
  symbols_.insert_or_assign(symbol, range);
}

bool Ranges::is_marked(const Symbol& mark) const {
  const Sym wanted = Sym(mark) >= 0;
  return builder_.facts().any_of([&](const Sym& fact) { return fact == wanted; });
}

void Ranges::restrict(const Expr& value, const Range& range) {
  if (!value.load() || !value.load()->container.is_scalar() || value.dtype() != DType::i64) return;
  const Range known = of(value);
  if (tightened(known, range).under == known.under) return;
  const Restriction restriction{Symbol("restricted"), range};
  mark(restriction.mark);
  restrictions_.emplace(value.load()->container, restriction);
}

void Ranges::learn(const Expr& condition, bool outcome) {
  if (condition.is(Prim::invert)) return learn(condition.operand(0), !outcome);
  if (condition.is(outcome ? Prim::bit_and : Prim::bit_or))
    for (const Expr& part : condition.operands()) learn(part, outcome);
  if ((!condition.is(Prim::lt) && !condition.is(Prim::le)) ||
      condition.operand(0).dtype() != DType::i64)
    return;
  const Expr& smaller = condition.operand(outcome ? 0 : 1);
  const Expr& larger = condition.operand(outcome ? 1 : 0);
  const Range gap = exactly(condition.is(Prim::lt) == outcome ? 1 : 0);
  restrict(smaller, one_side(of(larger) - gap, true));
  restrict(larger, one_side(of(smaller) + gap, false));
}

Range Ranges::of(const Symbol& symbol, Known& known) const {
  if (const auto found = known.find(symbol); found != known.end()) return found->second;
  const auto noted = symbols_.find(symbol);
  Range range = noted == symbols_.end() ? Interval::of(DType::i64) : noted->second;
  // Only older symbols bound a newer one, so this ends.
  builder_.facts().any_of([&](const Sym& fact) {
    const Atom* test = fact.atom();
    if (!test || (test->kind() != Atom::Kind::non_negative && test->kind() != Atom::Kind::zero) ||
        fact.symbols().back() != symbol)
      return false;
    const Sym& value = test->operands().front();
    const Sym slope = value.slope(symbol).value_or(0);
    if (slope != 1 && slope != -1) return false;
    const Range bound = of(Sym(symbol) - slope * value, known);
    range =
        tightened(range, test->kind() == Atom::Kind::zero ? bound : one_side(bound, slope == -1));
    return false;
  });
  return known[symbol] = range;
}

Range Ranges::of(const Atom& atom, Known& known) const {
  if (atom.is_condition()) return Interval::of(DType::b8);
  if (atom.kind() == Atom::Kind::symbol) return of(atom.symbols().back(), known);
  const auto last_two = atom.operands().last(2);
  const Range a = wrapped(of(last_two[0], known), DType::i64);
  const Range b = wrapped(of(last_two[1], known), DType::i64);
  switch (atom.kind()) {
    case Atom::Kind::floor_div: return a.with(intervals::floor_div, b);
    case Atom::Kind::mod: return a.with(intervals::mod, b);
    case Atom::Kind::min: return a.with(intervals::min, b);
    case Atom::Kind::max: return a.with(intervals::max, b);
    default: return a.with(intervals::hull, b);
  }
}

Range Ranges::of(const Sym& value, Known& known) const {
  Range total = exactly(value.offset());
  for (const Term& term : value.terms()) {
    Range product = of(term.factors.front(), known);
    for (const Atom& factor : std::span(term.factors).subspan(1))
      product = product * of(factor, known);
    if (std::ranges::any_of(sizes_, [&](const Sym& size) { return divides(term, size); }))
      product = tightened(product, Interval::around_zero(any_size.hi));
    total = total + (term.coefficient == 1 ? product : product * exactly(term.coefficient));
  }
  return std::ranges::count(sizes_, value) > 0 ? tightened(total, any_size) : total;
}

Range Ranges::of(const Container& scalar) const {
  const auto noted = scalars_.find(scalar);
  Range range = noted == scalars_.end() ? Interval::of(scalar.dtype()) : noted->second;
  for (auto [next, end] = restrictions_.equal_range(scalar); next != end; ++next)
    if (is_marked(next->second.mark)) range = tightened(range, next->second.range);
  return range;
}

/// As if nothing wrapped at the top.
Range Ranges::computed(const Expr& value) const {
  static const std::map<Prim, Range::Operation> operations{
      {Prim::add, operator+ },
       {Prim::sub, operator- },
        {Prim::mul, operator* },
         {Prim::floor_div, intervals::floor_div},
         {Prim::mod, intervals::mod},
         {Prim::mul_mod, [](const Interval&, const Interval& m) { return intervals::mod({}, m); }},
         {Prim::min, intervals::min},
         {Prim::max, intervals::max},
         {Prim::select, intervals::hull},
         {Prim::bit_and, intervals::bit_and},
         {Prim::bit_or, intervals::bit_or},
         {Prim::bit_xor, intervals::bit_or},
         {Prim::pow, intervals::power},
         {Prim::shl, intervals::shift_left},
         {Prim::shr, intervals::shift_right}};
  if (const auto found = operations.find(value.prim()); found != operations.end()) {
    const auto last_two = value.operands().last(2);
    return of(last_two[0]).with(found->second, of(last_two[1]));
  }
  if (is_inexact(value.operand(0).dtype())) return {};
  Range operand = of(value.operand(0));
  if (value.is(Prim::cast)) return operand;
  if (value.is(Prim::neg)) return exactly(0) - operand;
  if (!value.is(Prim::abs)) return {};
  return operand.with(intervals::max, exactly(0) - operand).with(intervals::max, exactly(0));
}

Range Ranges::of(const Expr& value) const {
  const DType dtype = value.dtype();
  if (const std::optional<Scalar> known = value.constant())
    return exactly(dtype == DType::u64 ? Bound(static_cast<std::uint64_t>(known->integer))
                                       : Bound(known->integer));
  if (dtype == DType::b8) return Interval::of(dtype);
  Known symbols;
  return wrapped(value.symbolic() ? of(*value.symbolic(), symbols)
                 : value.load()   ? of(value.load()->container)
                                  : computed(value),
                 dtype);
}

bool Ranges::confine(Range& range, const Interval& limits, Premise strongest) {
  std::size_t premise = 0;
  for (; !limits.contains(range.under.at(premise)); ++premise)
    if (premise == static_cast<std::size_t>(strongest)) return false;
  if (premise == 0) return true;
  for (const Symbol& parameter : range.parameters) {
    const Bound limit = allowance(parameter, premise);
    const Interval now = of(Expr(Sym(parameter))).certain();
    for (const std::int64_t sign : {1, -1}) {
      if ((sign > 0 ? now.most() : -now.least()) <= limit) continue;
      const auto within = [&](std::size_t k) {
        return sign * Sym(parameter) <= static_cast<std::int64_t>(allowance(parameter, k));
      };
      // It takes the place of weaker ones. Blocks learn of it by its being appended.
      std::vector<Sym>& requirements = builder_.program.requirements;
      for (std::size_t weaker = 1; weaker < premise; ++weaker)
        std::ranges::replace(requirements, within(weaker), within(premise));
      requirements.push_back(within(premise));
    }
  }
  std::fill_n(range.under.begin(), premise, range.under[premise]);
  return true;
}

}  // namespace triode::python
