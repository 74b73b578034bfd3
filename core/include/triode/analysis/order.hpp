// What ties operations, and the iterations of a loop, to their order.

#pragma once

#include <triode/ir/cursor.hpp>
#include <triode/support/verdict.hpp>

namespace triode {

/// Legal if no iteration of the nest leaves early, is seen from outside, or hands on an array.
Verdict can_reorder_iterations(const Op& nest);

/// How two siblings can be made neighbours. What lies between them goes before both, unless it must
/// follow the first; then it goes after both.
struct Gathering {
  Gathering(const Cursor& first, const Cursor& second);

  /// Legal unless something must stay between the two.
  Verdict verdict;
  /// The positions of those that go after.
  std::vector<int> displaced;
};

}  // namespace triode
