// Symbolic integers: sizes, indices and conditions on them.
//
// A Sym is a polynomial over atoms, kept in one canonical form, so `==` compares structure and
// sees through reordering and cancellation. It says nothing about values: ask Facts for that.
//
// A condition is a Sym whose value is 0 or 1. `<`, `&&` and the like build conditions; they do
// not convert to bool, so one cannot be mistaken for an answer. Division rounds down, a remainder
// takes the divisor's sign, and both give 0 for a zero divisor.

#pragma once

#include <compare>
#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <triode/support/flat_set.hpp>

namespace triode {

/// An immutable integer, identified by its definition. The name is only a hint for printing.
class Symbol {
 public:
  explicit Symbol(std::string name);

  const std::string& name() const { return *name_; }
  /// Grows with the time of definition, so inner symbols usually come after outer ones.
  std::uint64_t id() const { return id_; }
  /// The same symbol in a second execution of its region, for comparing two iterations.
  Symbol twin() const;

  bool operator==(const Symbol& other) const { return id_ == other.id_; }
  auto operator<=>(const Symbol& other) const { return id_ <=> other.id_; }

 private:
  std::uint64_t id_;
  std::shared_ptr<const std::string> name_;
};

struct Term;

class Sym {
 public:
  // Implicit, so that `2 * n + 1` reads as it should.
  Sym(std::int64_t value = 0) : offset_(value) {}
  Sym(const Symbol& symbol);
  /// `<` between two Symbols orders their identities and gives a bool. For a condition on their
  /// values, make one of them a Sym.
  template <std::same_as<bool> T>
  Sym(T) = delete;
  /// The condition that always holds, or the one that never does.
  static Sym truth(bool holds) { return holds ? 1 : 0; }

  /// The value is offset() plus the terms, which are ordered newest symbol first.
  std::int64_t offset() const { return offset_; }
  std::span<const Term> terms() const;

  std::optional<std::int64_t> constant() const;
  std::optional<Symbol> symbol() const;
  /// The atom, if this is exactly one.
  const class Atom* atom() const;

  const FlatSet<Symbol>& symbols() const;
  bool uses(const Symbol& symbol) const { return symbols().contains(symbol); }
  std::size_t hash() const;

  /// Replaces each symbol for which `value` gives something.
  Sym substitute(const std::function<std::optional<Sym>(const Symbol&)>& value) const;
  Sym substitute(const Symbol& symbol, const Sym& value) const;
  std::int64_t evaluate(const std::function<std::int64_t(const Symbol&)>& value) const;

  /// `c` if this is c * symbol + something that does not use the symbol.
  std::optional<Sym> slope(const Symbol& symbol) const;

  /// The sum of an offset and any terms.
  static Sym sum(std::int64_t offset, std::vector<Term> terms);

  friend bool operator==(const Sym& a, const Sym& b);
  friend Sym operator+(const Sym& a, const Sym& b);
  /// An arbitrary but fixed order: negative, zero or positive.
  friend int compare(const Sym& a, const Sym& b);

 private:
  struct Terms;
  std::int64_t offset_;
  std::shared_ptr<const Terms> terms_;
};

/// What a polynomial cannot take apart: a symbol, or a function of other expressions.
class Atom {
 public:
  enum class Kind : std::uint8_t {
    symbol,
    floor_div,
    mod,
    min,
    max,
    select,
    non_negative,
    zero,
    non_zero,
    all,
    any
  };

  explicit Atom(const Symbol& symbol);
  /// Does not simplify; see combine().
  Atom(Kind kind, std::vector<Sym> operands);

  Kind kind() const;
  bool is_condition() const { return kind() >= Kind::non_negative; }
  std::span<const Sym> operands() const;
  const FlatSet<Symbol>& symbols() const;
  std::size_t hash() const;
  Sym value() const;

  friend int compare(const Atom& a, const Atom& b);
  bool operator==(const Atom& other) const { return compare(*this, other) == 0; }

 private:
  struct Node;
  std::shared_ptr<const Node> node_;
};

struct Term {
  std::int64_t coefficient;
  std::vector<Atom> factors;
};

bool operator==(const Sym& a, const Sym& b);
Sym operator+(const Sym& a, const Sym& b);
Sym operator-(const Sym& a, const Sym& b);
Sym operator-(const Sym& a);
Sym operator*(const Sym& a, const Sym& b);
Sym floor_div(const Sym& a, const Sym& b);
/// Rounds up; `b` must be positive.
Sym ceil_div(const Sym& a, const Sym& b);
Sym mod(const Sym& a, const Sym& b);
Sym min(const Sym& a, const Sym& b);
Sym max(const Sym& a, const Sym& b);
Sym select(const Sym& condition, const Sym& then, const Sym& otherwise);
Sym product(std::span<const Sym> factors);

Sym operator<(const Sym& a, const Sym& b);
Sym operator<=(const Sym& a, const Sym& b);
Sym operator>(const Sym& a, const Sym& b);
Sym operator>=(const Sym& a, const Sym& b);
Sym equal(const Sym& a, const Sym& b);
Sym operator&&(const Sym& a, const Sym& b);
Sym operator||(const Sym& a, const Sym& b);
Sym operator!(const Sym& condition);

/// The conditions whose conjunction `condition` is.
std::vector<Sym> conjuncts(const Sym& condition);

/// The function that `kind` stands for, simplified.
Sym combine(Atom::Kind kind, std::span<const Sym> operands);

/// How to write expressions: the text form's spelling by default, C++ for a backend.
struct SymStyle {
  std::function<std::string(const Symbol&)> name = &Symbol::name;
  bool cpp = false;
  /// For a C++ compiler that assumes no overflow: what might overflow is computed unsigned.
  bool unsigned_products = false;
};

/// Binding strength, for deciding on parentheses.
enum class Precedence : std::uint8_t { any, all, comparison, sum, product, unary, primary };

std::string print_integer(const Sym& value, const SymStyle& style,
                          Precedence context = Precedence::any);
std::string print_condition(const Sym& condition, const SymStyle& style,
                            Precedence context = Precedence::any);
std::string to_string(const Sym& value);
inline std::string to_string(const Symbol& symbol) { return symbol.name(); }

}  // namespace triode
