// How an element moves along the last dimension of a vector loop.

#pragma once

#include <triode/ir/remap.hpp>

namespace triode::host {

inline constexpr int vector_bytes = 64;

/// Whether each point has the next element in memory. A unit stride may also run backwards.
inline bool advances_along(const Memlet& element, const Dim& dim) {
  return element.container.address(element.index).slope(dim.index) == Sym(1);
}

inline Memlet at_first_point(const Memlet& element, const Dim& dim) {
  return Remap().set(dim.index, dim.begin)(element);
}

}  // namespace triode::host
