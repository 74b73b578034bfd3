// The scalar functions "special_gamma" and the like, which call the plugin's run-time library.

#pragma once

#include <triode/plugin/functions.hpp>

namespace triode::scipy {

/// "scipy.special._scalar": applies the one that its first argument names to scalars of float64.
Native scalar_call();

}  // namespace triode::scipy
