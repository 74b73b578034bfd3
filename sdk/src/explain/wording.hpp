// An explanation's words for what the optimiser speaks of in its own terms.

#pragma once

#include <triode/plugin/phase.hpp>
#include <triode/support/diagnostic.hpp>

namespace triode::detail {

/// What a step of this phase does for a line, and what the line misses if it is refused.
std::string gain_from(const Phase& phase);
std::string loss_from(const Phase& phase);

/// Why a step was refused at `subject`. Unless it is to be `exact`, a conflict between two accesses
/// is told by lines and variables, without the graph's subscripts.
std::string obstacle_in(const Diagnostic& reason, const Span& subject, bool exact);

/// With "u.shape[0]" for "u.n0".
std::string with_shapes(const std::string& formula);

}  // namespace triode::detail
