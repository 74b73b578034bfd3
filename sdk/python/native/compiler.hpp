// The one Compiler that the whole process shares.

#pragma once

#include <triode/triode.hpp>

namespace triode::python {

/// Made at first use, so that importing the module reads no settings. Never destroyed, because
/// daemon threads may be using it as the process exits. It does not need the GIL.
inline const Compiler& compiler() {
  static const Compiler& instance = *new Compiler;
  return instance;
}

}  // namespace triode::python
