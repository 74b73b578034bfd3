// An array whose storage is viewed must be whole on every rank, so views are done away with where
// the elements that they name are plain to see.

#pragma once

#include "cuts.hpp"

namespace triode::distribute {

/// A nest over a flattened array becomes one over its axes. A view that is returned becomes a copy.
Region without_views(const Program& program);

}  // namespace triode::distribute
