// Sharded arrays, as the native module sees them.
//
// Each is a window on this rank's shard: an instance of a private subclass of ndarray. There is a
// subclass for each whole shape, sharding and place, so a guard on the type covers all three.

#pragma once

#include "python.hpp"

#include <triode/ir/tensor.hpp>

namespace triode::python {

bool is_shard(PyObject* object);
/// Sets what the window's type says.
void describe_shard(PyObject* window, Tensor& tensor);
Ref shard_type(const Tensor& tensor);

/// The module triode._native.sharding.
Ref make_sharding_module();

}  // namespace triode::python
