// What only a file's top level may do: rebind the variables of modules and of classes.

#pragma once

#include <triode/plugin/functions.hpp>

#include "../evaluator/scopes.hpp"

namespace triode::python {

class Evaluator;

// Each of these returns false, and does nothing, unless the top level is running.

/// A `global` statement. Its names join the `nonlocals` of the scope.
bool declare_globals(Evaluator& evaluator, const Node& statement);
bool rebind_global(Evaluator& evaluator, const std::string& name, const Value& value);
/// Also false if the object is neither a module nor a class.
bool rebind_member(Evaluator& evaluator, const Value& object, const std::string& name,
                   const Value& value);

/// "builtins.setattr", and what `print` means at the top level.
std::optional<Functions::Definition> top_level_definition(const std::string& qualified);

}  // namespace triode::python
