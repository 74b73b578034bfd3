// What the entry function returns.
//
// A program returns arrays and numbers in tuples and lists. Anything else goes as such parts, with
// a ResultForm from which a host can put it together again.

#pragma once

#include <deque>

#include "../evaluator/evaluator.hpp"

namespace triode::python {

class Results {
 public:
  explicit Results(Evaluator& evaluator) : e_(evaluator) {}

  /// Runs a `return`, in the entry function or in one that is being inlined.
  [[noreturn]] void finish_with(const Value& value);
  /// Those that are not plain.
  std::vector<ResultForm> forms() const;

  /// Inside `with np.errstate(...)`: what leaving all such blocks would restore.
  std::optional<FloatErrors> errors_at_return;

 private:
  void flatten(const Value& given, const std::vector<int>& place, Return& results,
               const ItemForm* item);
  void flatten_text(const Value& text, const std::vector<int>& place, Return& results);
  void flatten_number(const Value& number, const std::vector<int>& place, Return& results);
  ResultForm& result_form(ResultForm form);

  Evaluator& e_;
  std::deque<ResultForm> result_forms_;
};

}  // namespace triode::python
