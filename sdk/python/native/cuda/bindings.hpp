// The module triode._native.cuda, beneath the package triode.cuda. Its interface is `Native` in
// ../../triode/cuda/_native.py, and that package is its only caller.

#pragma once

#include "../methods.hpp"

namespace triode::python {

/// None if Triode was built without the CUDA Toolkit.
Ref make_cuda_module();

// dlpack.cpp
Ref to_dlpack(Given given);
Ref from_dlpack(Given given);

}  // namespace triode::python
