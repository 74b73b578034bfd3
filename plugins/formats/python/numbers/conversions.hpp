// The built-in functions of numbers: int(), float(), abs(), round() and their like.

#pragma once

#include <triode/plugin/functions.hpp>

namespace triode::python {

/// "builtins.int", "math.floor", "number.real.get".
std::optional<Functions::Definition> number_definition(const std::string& qualified);

}  // namespace triode::python
