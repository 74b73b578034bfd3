// NumPy's pairwise tree, which core's ir/pairwise.hpp describes.

#pragma once

#include <triode/runtime.h>

namespace triode::runtime {

/// The terms in the first of the two subtrees. `lanes` is a power of two.
constexpr triode_int first_subtree(triode_int terms, triode_int lanes) {
  return terms / 2 & -lanes;
}

}  // namespace triode::runtime
