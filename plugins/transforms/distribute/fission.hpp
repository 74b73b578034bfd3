// Only a nest's own dimensions can be shared out, so those of the nests inside must become its own.
//
//   map (i) { s = 0; reduce (j) { s += A[i, j] }; y[i] = s }
//   =>   map (i) { s[i] = 0 }; reduce (i, j) { s[i] += A[i, j] }; map (i) { y[i] = s[i] }

#pragma once

#include <triode/ir/op.hpp>

namespace triode::distribute {

/// One step of that, or nothing if none can be taken. With `finely`, statements are parted too.
std::optional<Region> taken_apart(const Op& nest, bool finely);

}  // namespace triode::distribute
