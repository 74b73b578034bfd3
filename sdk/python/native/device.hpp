// Arrays on a GPU, as the native module sees them.
//
// Each is a window: an instance of a private subclass of ndarray whose data pointer is the
// device's. So all that reads an array's layout serves for both sides. Nothing may read a window's
// elements, and none reaches the user, who sees a triode.cuda.Array.

#pragma once

#include "python.hpp"

#include <triode/ir/tensor.hpp>

namespace triode::python {

inline constexpr auto device_place = "device";

bool is_device_window(PyObject* object);
PyTypeObject* device_window_type();

/// A window on a sharded array, or on an object that offers device memory by either protocol; any
/// other object itself.
Ref seen_through(Ref object);

/// What the user sees of a window; any other object itself.
Ref shown(Ref object);

}  // namespace triode::python
