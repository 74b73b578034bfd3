// The other files of this folder as text, for generated source to start with.

#pragma once

namespace triode::cuda {

/// Scalars and what kernels are made of.
const char* device_prelude();
/// What the host's side needs, after the host's own prelude.
const char* launch_prelude();

}  // namespace triode::cuda
