// Editing the breaks and continues that leave a region, for rewrites that add or remove loops.

#pragma once

#include <functional>

#include <triode/ir/op.hpp>

namespace triode {

/// Passes through `change` each exit that leaves `body`, together with the depth at which it would
/// name the loop around `body`.
Region with_exits(const Region& body, const std::function<Exit(Exit, int)>& change);

/// Whether a break or a continue names the loop around `body`.
bool exits_own_loop(const Region& body);

/// The body as it must be to stand without its loop, which no exit names.
Region without_loop(const Region& body);

}  // namespace triode
