// A group is a branch that is always taken. It does nothing, but rewrites within it need not look
// at the rest of its region, which keeps the time for a long program linear.

#pragma once

#include <triode/ir/op.hpp>

namespace triode::transforms {

/// Up to this many operations are better left in one region, where any two can fuse.
inline constexpr int longest_region = 320;

inline bool is_group(const Op& op) {
  const auto* branch = op.as<Branch>();
  return branch && branch->condition == Expr::condition(1) && branch->otherwise.empty();
}

/// How many operations the region would have without its groups, or any number above `limit`.
inline int flat_length(const Region& region, int limit) {
  int length = 0;
  for (auto op = region.ops().begin(); op != region.ops().end() && length <= limit; ++op)
    length += is_group(*op) ? flat_length(op->as<Branch>()->then, limit - length) : 1;
  return length;
}

}  // namespace triode::transforms
