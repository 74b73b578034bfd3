// What a program returned, as Python objects.

#pragma once

#include "python.hpp"

#include <triode/plugin/backend.hpp>

namespace triode::python {

/// `inputs` are the objects that the program was given; those that are not arrays are ignored.
Ref to_python(std::span<const Result> results, std::span<PyObject* const> inputs);

}  // namespace triode::python
