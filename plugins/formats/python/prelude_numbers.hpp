// The parts of the prelude that calculate. They give CPython's bits and its errors.

#pragma once

#include <string_view>

namespace triode::python {

/// The source of `sum`, `round` and the functions of `math` that are not primitives.
std::string_view prelude_numbers();

/// The source of `cmath`.
std::string_view complex_math();

}  // namespace triode::python
