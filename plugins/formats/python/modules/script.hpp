// Runs the top level of a file and of its neighbours, as importing it would.
//
// Only the slice runs, in Python's order, and its operations come before the entry function's. A
// statement that cannot be evaluated leaves whatever it may have changed unusable, so it is an
// error just if the function depends on it.

#pragma once

#include "../evaluator/evaluator.hpp"
#include "slice.hpp"

namespace triode::python {

class Script {
 public:
  Script(Evaluator& evaluator, Module& main, const std::string& entry);

  /// Only the first call for a module does anything.
  void run(Module& module);
  /// Runs the files that an import names, and returns the last; null if that is a library.
  Module* import(const std::string& name);
  void import_everything(const std::string& name);
  /// Starts again with a larger slice, if this one may lack a statement that binds the variable.
  void require(Module& module, const std::string& name);

  /// The evaluator's script, if its top level is running; otherwise null.
  static Script* running(Evaluator& evaluator);
  /// Runs a statement before the entry function, whatever is being traced. Gives its refusal.
  static std::optional<Diagnostic> execute(Evaluator& evaluator, Module& module,
                                           const Node& statement);
  /// The neighbouring files that an import names. A plugin takes precedence over one.
  static std::vector<ImportStep> steps(Evaluator& evaluator, const std::string& name,
                                       const Span& from);

  void declare_globals(const Node& statement);
  bool rebind_global(const std::string& name, const Value& value);
  bool rebind_member(const Value& object, const std::string& name, const Value& value);

 private:
  /// The top-level statement that is running.
  struct Current {
    const Node* statement;
    Birth born{};
    /// What its calls have assigned to variables.
    std::map<Slice::Variable, Value> assigned{};
  };

  static std::vector<Slice::Variable> roots(Evaluator& evaluator, Module& main,
                                            const std::string& entry);
  void run(Module& module, const Node& statement);
  bool is_guarded_import(const Node& statement);
  void spoil(const Slice::Changes& changes, const Node& statement, const Diagnostic& refusal);
  void require_unconditional(const std::string& name) const;
  void assign(Module& module, const std::string& name, const Value& value);
  void take_names(const Builtin& library);

  Evaluator& e_;
  Slice slice_;
  Current* current_ = nullptr;
};

}  // namespace triode::python
