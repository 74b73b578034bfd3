// The other files of this folder as text, for generated source to start with.

#pragma once

namespace triode::cuda {

/// The device's elementary functions. Put before the host's own prelude, they take the place of
/// its.
const char* elementary_prelude();
/// Those, the other scalar functions, and what kernels are made of.
const char* device_prelude();
/// What the host's side needs, after the host's own prelude.
const char* launch_prelude();

}  // namespace triode::cuda
