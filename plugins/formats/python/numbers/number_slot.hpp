// Where a number lives when several paths give it a value.
//
// One scalar holds it in the common type of all that have come. Its type on the path taken, the
// values that the common type would change, and the upper digits of an int go in spares.

#pragma once

#include "../flow/slot.hpp"
#include "integer.hpp"
#include "mixed.hpp"

namespace triode::python {

/// The part of a slot that is for Python's ints.
class IntSlot {
 public:
  /// Around a loop the range is a guess, which starts as that of a counter.
  bool widen(const Integer& n, bool repeats);
  /// Makes the guess no wider than what has come, once. Says whether that changed it.
  bool tighten();

  void declare(Evaluator& e, const std::string& name);
  /// All but the low bits.
  void store(Evaluator& e, const Integer& n, Transfer& transfer);
  Value load(Evaluator& e, const Container& low) const;

 private:
  enum class Storage : std::uint8_t { machine, word, sum, digits };

  Storage storage_ = Storage::machine;
  std::optional<Range> guess_;
  /// Of what has come since it was last declared.
  std::optional<Range> found_;
  bool tightened_ = false;
  bool connected_ = false;
  std::vector<Container> spares_;
};

class NumberSlot {
 public:
  /// As in Slot.
  bool widen(Evaluator& e, const Value& number, const Horizon& horizon);
  bool tighten();
  void declare(Evaluator& e, const std::string& name);
  void store(Evaluator& e, const Value& number, Transfer& transfer);
  /// For a path on which the variable is unbound or None.
  void store_nothing(Evaluator& e, Transfer& transfer);
  Value load(Evaluator& e) const;

 private:
  /// The values of one type.
  struct Member {
    /// They are all this one.
    std::optional<Expr> fixed{};
    IntSlot ints{};
    /// If neither that nor the common scalar has them.
    std::optional<Container> own{};
  };
  using Members = std::map<NumberType, Member, std::greater<>>;

  bool widen_common(const Number& number);
  bool widen_member(Evaluator& e, const Value& value, const Horizon& horizon);
  void store_member(Evaluator& e, const NumberType& type, const Value* value, Transfer& transfer);

  DType dtype_ = DType::b8;
  bool python_ = true;
  /// The narrowest type that holds each Python int that has come.
  DType python_range_ = DType::b8;
  std::optional<Container> storage_;

  /// Whether types and ranges are kept, which a library's own variables do not need.
  bool exact_ = false;
  Members members_;
  /// As they were when it was first declared.
  std::optional<Members> initial_;
  /// The values that are coming were computed from a wrong guess at the type.
  bool stale_ = false;
  std::optional<Container> tag_;
  /// The tag of some value that has come, if it is older than the slot.
  std::optional<Expr> older_tag_;
};

/// A variable after a counted loop whose iterations end with the `last` values. If those have one
/// type, whether the loop `ran` says which the variable has.
Value after_loop(const Value& loaded, const Value& first, const std::vector<Value>& last,
                 const Expr& ran);

/// Emits the copies of digits in a Transfer.
void copy_digits(Evaluator& e, std::vector<std::pair<Container, Value>> copies);

}  // namespace triode::python
