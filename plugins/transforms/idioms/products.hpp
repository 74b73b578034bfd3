// When a matrix product is worth a library call.

#pragma once

#include <triode/symbolic/sym.hpp>

namespace triode::transforms {

/// Whether loops, which can fuse and unroll, beat a call for a product of these extents. One that
/// is not a constant counts as large.
inline bool is_small_product(const Sym& rows, const Sym& columns, const Sym& depth) {
  const auto at_most = [](const Sym& extent, int bound) {
    return extent.constant().value_or(bound + 1) <= bound;
  };
  const int few = 4;
  const int few_coefficients = 36;
  return at_most(rows * depth, few_coefficients) || at_most(columns * depth, few_coefficients) ||
         at_most(depth, few) || at_most(rows * columns * depth, 1024) || at_most(rows, 1) ||
         at_most(columns, 1) || (at_most(rows, few) && at_most(columns, few));
}

}  // namespace triode::transforms
