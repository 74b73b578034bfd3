// The canonical form: a constant plus sorted terms, each a coefficient times sorted atoms.

#include <atomic>

#include <triode/support/integer.hpp>
#include <triode/symbolic/sym.hpp>

#include "memo.hpp"

namespace triode {
namespace {

std::size_t mix(std::size_t seed, std::size_t value) {
  return (seed ^ (value + 0x9e3779b97f4a7c15ULL + (seed >> 7))) * 0xff51afd7ed558ccdULL;
}

template <class T>
int order(const T& a, const T& b) {
  return static_cast<int>(b < a) - static_cast<int>(a < b);
}

template <class List, class Compare>
int compare_lists(const List& a, const List& b, Compare compare_items) {
  for (std::size_t k = 0; k < a.size() && k < b.size(); ++k)
    if (const int result = compare_items(a[k], b[k])) return result;
  return order(a.size(), b.size());
}

int compare_factors(const Term& a, const Term& b) {
  return compare_lists(a.factors, b.factors, [](auto& x, auto& y) { return compare(x, y); });
}

std::int64_t evaluate_atom(const Atom& atom,
                           const std::function<std::int64_t(const Symbol&)>& value) {
  const auto operand = [&](std::size_t k) { return atom.operands()[k].evaluate(value); };
  const auto holds = [&](const Sym& condition) { return condition.evaluate(value) != 0; };
  switch (atom.kind()) {
    case Atom::Kind::symbol: return value(atom.symbols().back());
    case Atom::Kind::floor_div: return integer::floor_div(operand(0), operand(1));
    case Atom::Kind::mod: return integer::mod(operand(0), operand(1));
    case Atom::Kind::min: return std::min(operand(0), operand(1));
    case Atom::Kind::max: return std::max(operand(0), operand(1));
    case Atom::Kind::select: return operand(operand(0) != 0 ? 1 : 2);
    case Atom::Kind::non_negative: return operand(0) >= 0;
    case Atom::Kind::zero: return operand(0) == 0;
    case Atom::Kind::non_zero: return operand(0) != 0;
    case Atom::Kind::all: return std::ranges::all_of(atom.operands(), holds);
    case Atom::Kind::any: return std::ranges::any_of(atom.operands(), holds);
  }
  return 0;
}

Sym add(const Sym& a, const Sym& b) {
  std::vector<Term> terms(a.terms().begin(), a.terms().end());
  terms.insert(terms.end(), b.terms().begin(), b.terms().end());
  return Sym::sum(integer::add(a.offset(), b.offset()), std::move(terms));
}

Sym multiply(const Sym& a, const Sym& b) {
  std::vector<Term> terms;
  const auto scale = [&](const Sym& value, std::int64_t by) {
    if (by == 0) return;
    for (const Term& term : value.terms())
      terms.push_back({integer::multiply(term.coefficient, by), term.factors});
  };
  scale(a, b.offset());
  scale(b, a.offset());
  for (const Term& x : a.terms()) {
    for (const Term& y : b.terms()) {
      terms.push_back({integer::multiply(x.coefficient, y.coefficient), x.factors});
      Term& both = terms.back();
      both.factors.insert(both.factors.end(), y.factors.begin(), y.factors.end());
    }
  }
  return Sym::sum(integer::multiply(a.offset(), b.offset()), std::move(terms));
}

}  // namespace

// Ids are even; the odd one above is the twin's.
Symbol::Symbol(std::string name) : name_(std::make_shared<const std::string>(std::move(name))) {
  static std::atomic<std::uint64_t> next{0};
  id_ = next += 2;
}

Symbol Symbol::twin() const {
  Symbol other = *this;
  other.id_ ^= 1U;
  return other;
}

struct Atom::Node {
  Kind kind;
  std::vector<Sym> operands;
  FlatSet<Symbol> symbols{};
  std::size_t hash = 0;
  int depth = 0;
};

Atom::Atom(const Symbol& symbol) {
  Node node{.kind = Kind::symbol, .operands = {}, .hash = mix(0, symbol.id())};
  node.symbols.insert(symbol);
  node_ = std::make_shared<const Node>(std::move(node));
}

Atom::Atom(Kind kind, std::vector<Sym> operands) {
  Node node{.kind = kind, .operands = std::move(operands), .hash = static_cast<std::size_t>(kind)};
  for (const Sym& operand : node.operands) {
    node.symbols.merge(operand.symbols());
    node.hash = mix(node.hash, operand.hash());
    for (const Term& term : operand.terms())
      for (const Atom& factor : term.factors)
        node.depth = std::max(node.depth, factor.node_->depth + 1);
  }
  node_ = std::make_shared<const Node>(std::move(node));
}

Atom::Kind Atom::kind() const { return node_->kind; }
std::span<const Sym> Atom::operands() const { return node_->operands; }
const FlatSet<Symbol>& Atom::symbols() const { return node_->symbols; }
std::size_t Atom::hash() const { return node_->hash; }

Sym Atom::value() const {
  if (kind() == Kind::symbol) return symbols().back();
  std::vector<Term> terms(1, {1, {}});
  terms.front().factors.push_back(*this);
  return Sym::sum(0, std::move(terms));
}

// Newest symbol first, and an atom before those inside it: the order in which a prover should
// eliminate them.
int compare(const Atom& a, const Atom& b) {
  if (a.node_ == b.node_) return 0;
  if (const int result = order(b.symbols().back(), a.symbols().back())) return result;
  if (const int result = order(b.node_->depth, a.node_->depth)) return result;
  if (const int result = order(a.kind(), b.kind())) return result;
  return compare_lists(a.operands(), b.operands(), [](auto& x, auto& y) { return compare(x, y); });
}

struct Sym::Terms {
  std::vector<Term> list;
  FlatSet<Symbol> symbols{};
  std::size_t hash = 0;
};

Sym::Sym(const Symbol& symbol) : offset_(0) {
  thread_local std::vector<std::shared_ptr<const Terms>> recent(512);
  std::shared_ptr<const Terms>& known = recent[symbol.id() % recent.size()];
  if (!known || known->list.front().factors.front().symbols().back() != symbol)
    known = sum(0, {{1, {Atom(symbol)}}}).terms_;
  terms_ = known;
}

Sym Sym::sum(std::int64_t offset, std::vector<Term> terms) {
  for (Term& term : terms)
    std::ranges::sort(term.factors, [](auto& a, auto& b) { return compare(a, b) < 0; });
  std::ranges::sort(terms, [](auto& a, auto& b) { return compare_factors(a, b) < 0; });

  auto last = terms.begin();
  for (Term& term : terms) {
    if (term.factors.empty()) {
      offset = integer::add(offset, term.coefficient);
    } else if (last != terms.begin() && compare_factors(last[-1], term) == 0) {
      last[-1].coefficient = integer::add(last[-1].coefficient, term.coefficient);
    } else {
      std::swap(*last++, term);
    }
  }
  terms.erase(last, terms.end());
  std::erase_if(terms, [](const Term& term) { return term.coefficient == 0; });
  if (terms.empty()) return offset;

  Terms merged{std::move(terms)};
  // Most have a single atom, whose symbols then serve.
  const bool single = merged.list.size() == 1 && merged.list.front().factors.size() == 1;
  for (const Term& term : merged.list) {
    merged.hash = mix(merged.hash, term.coefficient);
    for (const Atom& factor : term.factors) {
      if (!single) merged.symbols.merge(factor.symbols());
      merged.hash = mix(merged.hash, factor.hash());
    }
  }
  Sym result(offset);
  result.terms_ = std::make_shared<const Terms>(std::move(merged));
  return result;
}

std::span<const Term> Sym::terms() const { return terms_ ? terms_->list : std::span<const Term>(); }

std::optional<std::int64_t> Sym::constant() const {
  return terms_ ? std::nullopt : std::optional(offset_);
}

const Atom* Sym::atom() const {
  if (offset_ != 0 || terms().size() != 1) return nullptr;
  const Term& term = terms().front();
  return term.coefficient == 1 && term.factors.size() == 1 ? term.factors.data() : nullptr;
}

std::optional<Symbol> Sym::symbol() const {
  const Atom* only = atom();
  if (only == nullptr || only->kind() != Atom::Kind::symbol) return std::nullopt;
  return only->symbols().back();
}

const FlatSet<Symbol>& Sym::symbols() const {
  static const FlatSet<Symbol> none;
  if (!terms_) return none;
  return terms_->symbols.empty() ? terms_->list.front().factors.front().symbols() : terms_->symbols;
}

std::size_t Sym::hash() const { return mix(terms_ ? terms_->hash : 0, offset_); }

Sym Sym::substitute(const std::function<std::optional<Sym>(const Symbol&)>& value) const {
  if (std::ranges::none_of(symbols(), [&](const Symbol& s) { return value(s).has_value(); }))
    return *this;
  const auto replace = [&](const Atom& atom) {
    if (atom.kind() == Atom::Kind::symbol) {
      const std::optional<Sym> given = value(atom.symbols().back());
      return given ? *given : atom.value();
    }
    std::vector<Sym> operands;
    for (const Sym& operand : atom.operands()) operands.push_back(operand.substitute(value));
    return combine(atom.kind(), operands);
  };
  if (const Atom* only = atom()) return replace(*only);
  Sym result = offset_;
  for (const Term& term : terms()) {
    Sym part = term.coefficient;
    for (const Atom& factor : term.factors) part = part * replace(factor);
    result = result + part;
  }
  return result;
}

Sym Sym::substitute(const Symbol& symbol, const Sym& value) const {
  return substitute(
      [&](const Symbol& s) { return s == symbol ? std::optional(value) : std::nullopt; });
}

std::int64_t Sym::evaluate(const std::function<std::int64_t(const Symbol&)>& value) const {
  std::int64_t result = offset_;
  for (const Term& term : terms()) {
    std::int64_t part = term.coefficient;
    for (const Atom& factor : term.factors)
      part = integer::multiply(part, evaluate_atom(factor, value));
    result = integer::add(result, part);
  }
  return result;
}

std::optional<Sym> Sym::slope(const Symbol& symbol) const {
  std::vector<Term> slope_terms;
  for (const Term& term : terms()) {
    Term rest{term.coefficient, {}};
    for (const Atom& factor : term.factors) {
      if (!factor.symbols().contains(symbol)) {
        rest.factors.push_back(factor);
      } else if (factor.kind() != Atom::Kind::symbol) {
        return std::nullopt;
      }
    }
    const std::size_t power = term.factors.size() - rest.factors.size();
    if (power > 1) return std::nullopt;
    if (power == 1) slope_terms.push_back(std::move(rest));
  }
  return sum(0, std::move(slope_terms));
}

int compare(const Sym& a, const Sym& b) {
  if (a.terms_ != b.terms_) {
    const int result = compare_lists(a.terms(), b.terms(), [](const Term& x, const Term& y) {
      const int factors = compare_factors(x, y);
      return factors != 0 ? factors : order(x.coefficient, y.coefficient);
    });
    if (result != 0) return result;
  }
  return order(a.offset_, b.offset_);
}

bool operator==(const Sym& a, const Sym& b) { return a.hash() == b.hash() && compare(a, b) == 0; }

Sym operator+(const Sym& a, const Sym& b) {
  const std::int64_t offset = integer::add(a.offset_, b.offset_);
  if (!a.terms_ || !b.terms_) {
    Sym result = a.terms_ ? a : b;
    result.offset_ = offset;
    return result;
  }
  // Without their offsets, the sums in a stencil are all the same one.
  Sym result = detail::remembered(add, a + Sym(integer::multiply(a.offset_, -1)),
                                  b + Sym(integer::multiply(b.offset_, -1)));
  result.offset_ = offset;
  return result;
}

Sym operator*(const Sym& a, const Sym& b) {
  if (a.constant() == 1) return b;
  if (b.constant() == 1) return a;
  if (a.constant() && b.constant()) return integer::multiply(a.offset(), b.offset());
  return detail::remembered(multiply, a, b);
}

Sym operator-(const Sym& a) { return a * -1; }
Sym operator-(const Sym& a, const Sym& b) { return a + -b; }

Sym product(std::span<const Sym> factors) {
  Sym result = 1;
  for (const Sym& factor : factors) result = result * factor;
  return result;
}

}  // namespace triode
