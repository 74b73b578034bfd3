// Which function is compiled.

#pragma once

#include <triode/plugin/format.hpp>
#include <triode/trace/value.hpp>

#include "syntax/ast.hpp"

namespace triode::python {

class Evaluator;

/// The one asked for, or "" if the file lacks it. Otherwise it is the one called "kernel", or else
/// the last of those that take the given arguments and that no other calls. `inputs` and `main`
/// come last.
std::string entry_name(const Node& module, const ReadRequest& request);

/// The host's, or one of the file's.
Value entry_function(Evaluator& evaluator);

}  // namespace triode::python
