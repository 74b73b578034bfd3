// Traffic: how many operations a program does, and how many bytes it moves.
//
// These are figures for people, to compare two versions of a program by. An operation is one
// primitive other than a cast. Bytes are those of the array elements that each statement reads and
// writes: scalars cost nothing, and caches are ignored. A branch that depends on data counts as its
// dearer arm, and a loop as if nothing left it early.

#pragma once

#include <functional>
#include <map>

#include <triode/ir/program.hpp>

namespace triode {

/// A polynomial with real coefficients.
class Count {
 public:
  // Implicit, so that `2 * count` reads as it should.
  Count(double value = 0);
  explicit Count(const Symbol& symbol);

  std::optional<double> number() const;
  double evaluate(const std::function<double(const Symbol&)>& value) const;
  /// The sum over `begin <= index < end`.
  Count sum(const Symbol& index, const Count& begin, const Count& end) const;
  /// Of the term that grows fastest.
  Count reciprocal() const;

  friend Count operator+(Count a, const Count& b);
  friend Count operator*(const Count& a, const Count& b);
  /// Three digits of each term that no other outgrows: "0.333 N^3 + 2 M".
  friend std::string to_string(const Count& count);

 private:
  using Powers = std::map<Symbol, int>;

  void add(const Powers& powers, double coefficient);

  std::map<Powers, double> terms_;
};

struct Traffic {
  Count operations;
  Count bytes;
  /// The operations that must follow one another however many threads there are, by the file and
  /// line that they come from. A map counts as its average point.
  std::map<std::pair<std::string, int>, Count> serial{};

  Count span() const;
};

/// In the program's symbols or, where `values` gives them all, as numbers. What depends on data
/// adds a symbol with its line: "count@7" for a `let`, "trips@12" for a While, and "work@3" and
/// "bytes@3" for a call of a function. A library node moves its operands once, and does the
/// operations of the region that `expand` gives for it.
Traffic traffic(const Program& program, const std::map<Symbol, std::int64_t>& values,
                const std::function<Region(const Op&)>& expand);

}  // namespace triode
