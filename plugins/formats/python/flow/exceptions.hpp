// Raising exceptions. Their types are exact; their messages show numbers without formatting.
//
// Only LinAlgError can be caught. Any other type may come from a check, from which there is no way
// back; this one always comes from a `raise`, which becomes a jump.

#pragma once

#include "../evaluator/evaluator.hpp"

namespace triode::python {

class Exceptions {
 public:
  explicit Exceptions(Evaluator& evaluator) : e_(evaluator) {}

  void throw_exception(const Node& exception, const std::string& type, const Expr& unless);
  void try_statement(const Node& statement);

  /// Where a LinAlgError goes, if it is caught.
  Target* handler = nullptr;

 private:
  void show(const Node& message, std::string& text, std::vector<Expr>& values);

  Evaluator& e_;
  /// Of the error that is on its way to the handler.
  std::string error_message_;
};

}  // namespace triode::python
