// A stencil's time loop in blocks of steps, so that ranks can keep their grids in cache.
//
//   loop (block) { loop (t in block) { each stage on its core }
//                  loop (t in block) { each stage on the rest, with its halos } }
//
// A core is what lies so far from a rank's cuts that it depends on no other rank since the start of
// the block. It shrinks with each step. The first loop sends nothing, so TimeTiling can take it.
// Nothing is computed twice, and the messages are those of the plain loop.

#pragma once

#include "share.hpp"

namespace triode::distribute {

/// `plain` is the loop as it is otherwise distributed, which remains for grids that fit in cache
/// unless `steps` is positive. Nothing if the loop is not of this kind.
std::optional<Region> in_time_blocks(const Op& loop, const Op& plain, int steps,
                                     const Shards& shards, const Facts& facts, bool strict);

}  // namespace triode::distribute
