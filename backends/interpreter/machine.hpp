// The interpreter: the IR's meaning, written as plainly as possible.
//
// It is the oracle for transformations, so it trusts nothing. Every access is checked against
// its bounds, and fresh storage is filled with a pattern that shows up as a wrong answer.

#pragma once

#include <optional>

#include <triode/runtime.h>
#include <triode/plugin/backend.hpp>

namespace triode::interpreter {

/// By symbol.
using Routines = std::map<std::string, triode_routine*>;

/// As Executable::run. With a seed, maps run their iterations in a shuffled order, and a nest whose
/// schedule is `audited` is checked for races and shuffled even if it is a reduction.
bool run(const Program& program, const Routines& routines, std::span<const Argument> arguments,
         std::vector<Result>& results, std::optional<std::uint64_t> seed);

}  // namespace triode::interpreter
