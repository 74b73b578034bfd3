// Ranges: what is known of the size of each int while a function is traced.
//
// Most ints come from sizes and int arguments, which could be anything but seldom are large. So a
// range has an interval for each of several premises, from "nothing is assumed" to "every
// parameter is tiny". Whoever relies on a premise makes it a requirement of the program. A
// parameter that is larger in the example is allowed twice its value, so the example meets them
// all.

#pragma once

#include <array>
#include <map>

#include <triode/trace/builder.hpp>

#include "interval.hpp"

namespace triode::python {

/// How large the parameters may be. An exported program refuses a call that is beyond its
/// premises, so the stronger ones are for uses in which larger values would hardly work.
enum class Premise : std::uint8_t {
  none,
  bits_61,
  bits_40,
  bits_31,
  bits_26,
  bits_20,
  bits_15,
  shift_count,  ///< At most 62.
};

struct Range {
  using Operation = Interval (*)(const Interval&, const Interval&);

  /// The same under every premise.
  Range(const Interval& always = {}) { under.fill(always); }

  const Interval& certain() const { return under.front(); }
  Range with(Operation operation, const Range& other) const;

  std::array<Interval, static_cast<int>(Premise::shift_count) + 1> under;
  /// Those to which the premises matter.
  FlatSet<Symbol> parameters;
};

Range operator+(const Range& a, const Range& b);
Range operator-(const Range& a, const Range& b);
Range operator*(const Range& a, const Range& b);

class Ranges {
 public:
  explicit Ranges(Builder& builder) : builder_(builder) {}

  void add_parameter(const Symbol& symbol, bool is_size);
  /// It counts things that lie in memory.
  void add_size(const Sym& size);
  /// What it holds wherever it is read from now on.
  void note(const Container& scalar, const Range& range);
  void note(const Symbol& symbol, const Range& range);
  /// What a value is known to be in the rest of the current block.
  void restrict(const Expr& value, const Range& range);
  /// The same for the operands of a condition that has this outcome.
  void learn(const Expr& condition, bool outcome);

  /// Of an integer or a bool as the machine computes it, wrapping.
  Range of(const Expr& value) const;

  /// Whether the range lies within the limits under some premise up to `strongest`. If so, the
  /// weakest that will do becomes a requirement, and the range is what that makes it.
  bool confine(Range& range, const Interval& limits, Premise strongest);

  /// A mark holds for the rest of the current block, as a fact does.
  void mark(const Symbol& mark) { builder_.assume(Sym(mark) >= 0); }
  bool is_marked(const Symbol& mark) const;

 private:
  struct Restriction {
    Symbol mark;
    Range range;
  };
  using Known = std::map<Symbol, Range>;

  Range of(const Sym& value, Known& known) const;
  Range of(const Atom& atom, Known& known) const;
  Range of(const Symbol& symbol, Known& known) const;
  Range of(const Container& scalar) const;
  Range computed(const Expr& value) const;
  Interval::Bound allowance(const Symbol& parameter, std::size_t premise) const;

  Builder& builder_;
  std::map<Symbol, Range> symbols_;
  std::map<Container, Range> scalars_;
  std::multimap<Container, Restriction> restrictions_;
  std::vector<Sym> sizes_;
};

}  // namespace triode::python
