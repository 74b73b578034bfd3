// Slots: where a variable lives when several paths give it a value.
//
// A slot starts as narrow as its first value and widens until every path's value fits. A value
// that all paths share needs no storage. Numbers get a scalar of their common type. Arrays get a
// carried container, with scalars for whichever extents and strides differ between paths.

#pragma once

#include "objects.hpp"

namespace triode::python {

class Evaluator;

/// Tells what was defined before a construct, and so is in scope after it, from what was not.
class Horizon {
 public:
  explicit Horizon(const Evaluator& evaluator) : evaluator_(&evaluator) {}

  bool sees(const Birth& birth) const { return born_.follows(birth); }
  bool sees(const Sym& value) const;
  bool sees(const Expr& value) const;
  bool sees(const Value& value) const;

 private:
  bool sees(const Function& function) const;

  const Evaluator* evaluator_;
  Birth born_{};
  Container container_ = Container::temporary("", DType::b8);
};

bool identical(const Value& a, const Value& b);

/// The assignments of one path, which happen all at once.
struct Transfer {
  std::vector<Tasklet> scalars;
  Carry arrays;

  void emit(Builder& builder) const;
};

class Slot {
 public:
  /// Makes room for `value`, and says whether anything had to change.
  bool widen(const Value& value, const Horizon& horizon, Evaluator& evaluator);
  /// Gives numbers storage even if all so far are the same.
  void expect_change(const Horizon& horizon, Evaluator& evaluator);

  /// Whether it has had both None and something else.
  bool is_optional() const { return maybe_none_ && kind_ != Kind::empty; }
  /// Why its values cannot share a variable; empty if they can.
  std::string conflict() const;

  void declare(const std::string& name, Builder& builder);
  void store(const Value& value, Builder& builder, Transfer& transfer) const;
  Value load(Evaluator& evaluator) const;

 private:
  enum class Kind : std::uint8_t { empty, same, number, text, array, aggregate, conflict };

  /// An extent or a stride: the same on every path, or held in a scalar.
  struct Size {
    std::optional<Sym> fixed;
    std::optional<Container> variable{};
  };

  bool generalise(const Horizon& horizon, Evaluator& evaluator);
  bool widen_number(const Number& number);
  bool widen_text(const Value& value);
  Expr position_of(const Value& text) const;
  bool widen_array(const Array& array, const Horizon& horizon, Evaluator& evaluator);
  bool clash(const Value& value);
  Layout layout(const std::function<Sym(const Size&)>& value) const;
  bool has_fixed_layout() const;
  Array load_array(Builder& builder) const;

  Kind kind_ = Kind::empty;
  Value first_;
  std::string conflict_;
  bool maybe_unbound_ = false;
  std::optional<Container> bound_;
  bool maybe_none_ = false;
  std::optional<Container> present_;
  std::optional<Container> storage_;

  DType dtype_ = DType::b8;
  bool python_ = true;
  /// The narrowest type that holds each Python int that has come.
  DType python_range_ = DType::b8;

  /// The strings that have come. The storage holds a position among them.
  std::vector<std::string> options_;

  std::vector<Size> extents_;
  /// Empty while every array is dense in `order_`.
  std::vector<Size> strides_;
  std::vector<int> order_;
  bool writeable_ = true;

  std::vector<Slot> items_;
};

}  // namespace triode::python
