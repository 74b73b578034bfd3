// Which function is compiled.

#pragma once

#include <triode/trace/value.hpp>

namespace triode::python {

class Evaluator;

/// The host's, or one of the file's.
Value entry_function(Evaluator& evaluator);

}  // namespace triode::python
