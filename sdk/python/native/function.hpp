// triode._native.Function: what triode.jit returns.

#pragma once

#include "python.hpp"

namespace triode::python {

Ref make_function_type();

/// The function that a jitted one stands for; any other object itself.
PyObject* unwrap_jitted(PyObject* object);

}  // namespace triode::python
