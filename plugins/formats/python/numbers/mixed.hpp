// Values whose type depends on the path taken, such as a total that starts as the int 0.
//
// A Mixed lists what it may be, each with the condition on which it is that. An operation either
// gives the same on every path, and then works on a common view, or is traced once for each case.
// Arrays, dtypes and tuples become Mixed only as the results of such operations.

#pragma once

#include "../evaluator/objects.hpp"
#include "../evaluator/plan.hpp"

namespace triode::python {

class Evaluator;

struct Mixed : Object {
  struct Case {
    Expr when;
    Value value;
  };
  using Cases = std::vector<Case>;

  explicit Mixed(Cases all) : cases(std::move(all)) {}
  std::string describe() const override;

  /// Exactly one holds. The likeliest comes first.
  Cases cases;
  /// If all are numbers: the one on this path, cast to their common type.
  std::optional<Number> common{};
  /// If it is at hand: the code of that number's type.
  std::optional<Expr> tag{};
};

/// A Number, an Integer, or a Mixed of those.
bool is_number(const Value& value);
/// Of a number. An Integer gives its low bits.
Number common_view(const Value& value);
NumberType type_of(const Value& number);
/// What tells the cases of a Mixed apart, unless all are numbers. Those have one code here.
std::int64_t case_code(const Value& value);
/// Anything that is not Mixed is its own only case.
Mixed::Cases cases_of(const Value& value);

/// Joins the cases of one type, and is plain if that leaves one. No two of them may be Integers.
Value mixed_number(const Mixed::Cases& cases, const Number& common);
/// The same value if it is known to be one of fewer cases, under the conditions that these have.
Value with_cases(const Mixed& mixed, Mixed::Cases cases);
/// Without the cases that the facts rule out.
Value without_impossible(Evaluator& e, const Value& value);
/// The code of its type on the path taken.
Expr tag_of(const Value& number);

/// Whether the type holds the number unchanged, on every path.
bool converts_exactly(Evaluator& e, const Value& number, DType to);
/// Whether casting the common view to the type gives what casting the number itself would.
bool has_view(Evaluator& e, const Value& number, DType to);
/// The number on the path taken, cast to the type. An Integer gives its low bits.
Expr converted(Evaluator& e, const Value& number, DType to);
/// A number of the same type, which is a bool, with a known truth.
Value bool_like(const Value& model, bool truth);

/// As `select`, but a choice between conditions stays a condition that facts can be read from.
Expr either(const Expr& condition, const Expr& a, const Expr& b);
/// Whether selected() takes them.
bool are_selectable(const Value& a, const Value& b);
Value selected(Evaluator& e, const Expr& condition, const Value& a, const Value& b);
/// Any number, worked out and in a form that is cheap to repeat.
Value held_number(Evaluator& e, const Value& number);

using Work = std::function<Value(const std::vector<Value>&)>;

/// The first Mixed among the values, or with `inside`, among their parts too. Null if none is.
const Mixed* first_mixed(const std::vector<Value>& values, bool inside);
/// The value where the condition of some case holds.
Value on_path(Evaluator& e, const Value& value, const Expr& when, bool inside);
/// Traces `work` for each case, on the operands as they are on that path.
Value by_cases(Evaluator& e, const Mixed& mixed, const std::vector<Value>& operands, bool inside,
               const Work& work);
/// A result of which no part of the program may know the type, as the cases of one value.
Value choose_among(Evaluator& e, const Mixed::Cases& cases,
                   const std::function<Value(const Mixed::Case&)>& arm);
/// Its likeliest case, for a use that can take just one. Raises Check::limit on the other paths.
Value likeliest(Evaluator& e, const Value& value);
/// Starts again with real powers only, if the value may be complex because of one.
void forgo_complex_powers(Evaluator& e, const Mixed& mixed);

// In mixed_operators.cpp.

/// An operator or a ufunc of the operands' common views, if that is right on every path. `name` is
/// the sign of a binary operator, or else the name of a ufunc.
std::optional<Value> on_common_views(Evaluator& e, const std::string& name,
                                     const std::vector<Value>& operands, const Work& work);
/// Whether a ufunc can take common views in place of these numbers and arrays.
bool ufunc_ignores_path(Evaluator& e, const std::string& name, const std::vector<Value>& operands);
/// An operator of which some operand is Mixed.
Value mixed_operator(Evaluator& e, const std::string& name, const std::vector<Value>& operands,
                     const Work& work);
Expr mixed_truth(Evaluator& e, const Value& value);
Iterable iterate_mixed(Evaluator& e, const Value& value);

}  // namespace triode::python
