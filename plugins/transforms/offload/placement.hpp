// Puts data where the kernels are.
//
// A resident container has a mirror on the device, and lives there from the first operation of its
// region that needs it there to the last. So no transfer falls inside a loop of kernels. It goes up
// only if it holds something that will be read, and comes down only if it has changed and the host
// will look. Host code in between is lent what it touches: an element, a window, or for a loop,
// whole arrays. A carry moves both mirrors, so that they alias alike.

#pragma once

#include <triode/analysis/facts.hpp>
#include <triode/ir/program.hpp>

namespace triode::offload {

/// The program's body. What is already in place is left as it is.
Region with_transfers(const Program& program);

/// Whether `op` writes all of the array and reads nothing that was there.
bool overwrites(const Op& op, const Container& array, const Facts& facts);

}  // namespace triode::offload
