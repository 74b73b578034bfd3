// Forward mode: each operation on active memory is joined by the same on its tangent.

#pragma once

#include "context.hpp"
#include "draft.hpp"

namespace triode::gradients {

/// `tangents` has a window for each source, and `results` receive the tangents of the sinks.
Region with_tangents(const Problem& problem, const std::vector<Window>& tangents,
                     const std::vector<Window>& results, Context& context);

}  // namespace triode::gradients
