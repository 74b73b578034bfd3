// Isolation: whether a rewrite may change how one container is accessed without regard to the rest.

#pragma once

#include <triode/analysis/dependence.hpp>

namespace triode {

/// Legal if `op` reaches the container's memory only by subscripts of that name, or else only reads
/// it. Views, carries and overlapping arguments are what stands in the way.
Verdict reached_by_name(const Cursor& op, const Container& container);

/// Whether a map or a reduce around `op` may write the container's memory, as seen from outside it.
bool written_in_parallel(const Cursor& op, const Container& container);

/// Legal if, with `replacement` in the place of `op`, the iterations of each map and reduce around
/// it are still apart in the container's memory.
Verdict keeps_iterations_apart(const Cursor& op, const Region& replacement,
                               const Container& container);

/// Whether there is a check in `op`, or in a function that it calls. Later accesses may be in
/// bounds only because of it.
bool holds_check(const Op& op);

}  // namespace triode
