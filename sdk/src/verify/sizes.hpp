// Values for a program's symbols that meet its requirements.

#pragma once

#include <triode/ir/program.hpp>

#include <triode/trials/random.hpp>

namespace triode::detail {

class Sizes {
 public:
  /// Draws each extent and count from `low` to `high`, moves them until the requirements hold, and
  /// then chooses the free strides. While a run would take more than `work`, it draws some again,
  /// small. Nothing if it finds no such values.
  static std::optional<Sizes> draw(const Program& program, int low, int high, double work,
                                   Random& random);

  std::int64_t operator()(const Sym& value) const;
  std::vector<std::int64_t> operator()(const std::vector<Sym>& values) const;

  /// An estimate of the operations in one run, filling the arguments included.
  double work() const;

 private:
  explicit Sizes(const Program& program);

  bool repair(Random& random);
  std::vector<std::int64_t> guesses(const Sym& condition, const Symbol& symbol) const;
  std::int64_t violations() const;
  void choose_strides(const Container& array, FlatSet<Symbol>& chosen, Random& random);
  bool has_distinct_elements(const Container& array) const;

  const Program* program_;
  std::vector<Container> arrays_;
  std::vector<Sym> conditions_;
  std::map<Symbol, std::int64_t> values_;
};

}  // namespace triode::detail
