// The interpreter: the IR's meaning, written as plainly as possible.
//
// It is the oracle for transformations, so it trusts nothing. Every access is checked against
// its bounds, and fresh storage is filled with a pattern that shows up as a wrong answer.

#pragma once

#include <optional>

#include <triode/plugin/backend.hpp>

namespace triode::interpreter {

/// As Executable::run. With a seed, maps run their iterations in a shuffled order, and a nest whose
/// schedule is `audited` is checked for races and shuffled even if it is a reduction.
bool run(const Program& program, std::span<const Argument> arguments, std::vector<Result>& results,
         std::optional<std::uint64_t> seed);

}  // namespace triode::interpreter
