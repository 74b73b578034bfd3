// Gives a program calls of functions, so that transformations are tried on both sides of one.

#pragma once

#include <triode/ir/program.hpp>

#include <triode/trials/random.hpp>

namespace triode::detail {

/// The program with one of its operations moved into a new function, if any can be.
Program with_one_outlined(const Program& program, Random& random);

}  // namespace triode::detail
