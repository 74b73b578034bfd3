// Rewrites what has no direct rule into what has, with the same values.
//
// Afterwards every active reduction within a reduce is a sum, and every active library node has the
// rule that the mode needs.

#pragma once

#include "context.hpp"
#include "draft.hpp"

namespace triode::gradients {

/// Throws Error with every node that has no derivative.
Region with_direct_rules(const Problem& problem, const Context& context);

/// As an assignment, unless it is a sum.
Tasklet spelt_out(const Tasklet& tasklet);

/// Windows of new storage, for the operands that `wanted` accepts.
std::vector<std::optional<Window>> storage_for(const std::vector<Window>& operands,
                                               const std::function<bool(const Window&)>& wanted,
                                               const std::string& prefix, Draft& out);

}  // namespace triode::gradients
