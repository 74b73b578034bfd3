// The floating-point errors that the caller has asked NumPy to raise.

#pragma once

#include "python.hpp"

#include <triode/plugin/format.hpp>

namespace triode::python {

/// As np.errstate and np.seterr have left them in the current context. It is cheap to ask again.
FloatErrors float_errors();

}  // namespace triode::python
