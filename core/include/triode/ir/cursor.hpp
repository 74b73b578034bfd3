// Cursors: an operation together with its place in one version of a program.
//
// A cursor keeps that version alive, so it never dangles; it simply does not follow later
// rewrites. Cursors from one root share their analyses, which are computed when first asked for.
// They are therefore for one thread.

#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <triode/analysis/facts.hpp>
#include <triode/ir/program.hpp>

namespace triode {

class Aliases;

/// The requirements, and that no argument has a negative extent.
Facts facts_on_entry(const Program& program);

/// How far a step may stray from what a program computes.
enum class Licence : std::uint8_t {
  none,       ///< Not by one bit.
  open_sums,  ///< It may regroup what the program leaves open. That is a strict program's licence.
  any,        ///< It may round differently, and move writes across a raise.
};

class Cursor {
 public:
  /// Points nowhere, until a match assigns it.
  Cursor() = default;

  /// The program's outermost operations.
  static std::vector<Cursor> roots(const Program& program);
  /// Those, and then the outermost operations of its functions.
  static std::vector<Cursor> roots_with_functions(const Program& program);
  /// The first operation of the program, or of a function of it, if there is one.
  static std::optional<Cursor> first(const Program& program, const std::string& function = {});

  const Op& operator*() const;
  const Op* operator->() const { return &**this; }
  /// For an operation that a pattern has shown to be a T.
  template <class T>
  const T& get() const {
    return std::get<T>((*this)->what());
  }

  /// Of a nest.
  const std::vector<Dim>& dims() const { return get<Nest>().dims; }
  const Region& body() const { return get<Nest>().body; }

  /// Within a function, that function as a program. So every analysis stops at its borders.
  const Program& program() const;
  /// The name of that function and the program that it is part of, or else "" and program().
  const std::string& function() const;
  const Program& whole_program() const;
  /// The region that it stands in, and where.
  const Region& region() const;
  int position() const { return position_; }
  /// Which of its parent's regions that is.
  int arm() const;

  std::optional<Cursor> parent() const;
  Cursor sibling(int position) const { return {level_, position}; }
  std::vector<Cursor> children() const;
  /// The first operation in one of its regions, if there is one.
  std::optional<Cursor> first_child(int arm = 0) const;
  /// Itself or the ancestor that stands directly in the region which owns `container`.
  Cursor within_owner_of(const Container& container) const;

  /// The labels from the root down, joined by "/". Within a function f, "f()" comes first.
  std::string place() const;

  /// The program's own, unless under() has given another.
  Licence licence() const;
  /// The same place in a copy of the program, which is strict unless the licence is `any`.
  Cursor under(Licence licence) const;

  /// What is known just before it runs.
  const Facts& facts() const;
  const Aliases& aliases() const;

 private:
  struct Level;
  Cursor(std::shared_ptr<Level> level, int position)
      : level_(std::move(level)), position_(position) {}

  std::shared_ptr<Level> level_;
  int position_ = 0;
};

}  // namespace triode
