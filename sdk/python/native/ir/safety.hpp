// What keeps a mistake in Python from crashing the process.
//
// Core takes some things on trust that its verifier cannot check, above all that subscripts are in
// bounds. For a graph from Python they are proved, checked at run time, or refused.

#pragma once

#include <triode/ir/program.hpp>

namespace triode::python::ir {

/// A verified graph with a check before each access that is not shown to be in bounds.
Program made_safe(const Program& program);

/// The same for what an edit has made of `before`. A container that was accessed without proof is
/// still trusted. Throws Error if the edit changes what callers rely on.
Program made_safe(const Program& program, const Program& before);

}  // namespace triode::python::ir
