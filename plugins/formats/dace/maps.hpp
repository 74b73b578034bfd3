// DaCe's maps. What one may be here depends on its whole body, so it is built as marked loops, one
// for each index, and settled when the program is complete.

#pragma once

#include <triode/ir/program.hpp>

namespace triode::dace {

/// The schedules of the loop for a map's first index, and of those for its others.
inline constexpr auto first_index = "map";
inline constexpr auto further_index = "same map";
/// In place of the first, for a map that is to stay on one thread.
inline constexpr auto first_sequential_index = "sequential map";

/// Each marked loop becomes a map or a reduce if its iterations allow that, and else a plain loop.
Program with_maps(Program program);

}  // namespace triode::dace
