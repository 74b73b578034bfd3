// What, apart from its data, ties a loop to the order of its iterations.

#pragma once

#include <triode/ir/op.hpp>
#include <triode/support/verdict.hpp>

namespace triode {

/// Legal if no iteration of the nest leaves early, is seen from outside, or hands on an array.
Verdict can_reorder_iterations(const Op& nest);

}  // namespace triode
