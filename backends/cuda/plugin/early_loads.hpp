// The loads that a thread issues before it starts on a point, or on a batch of points.
//
// A device reaches its bandwidth only with several loads in flight for each thread. Its compiler
// moves no load past a guard, a division or a store that might alias, so left to that a thread
// waits for memory once for each of them.

#pragma once

#include <triode/analysis/aliases.hpp>

namespace triode::cuda {

struct EarlyLoads {
  struct Load {
    Memlet element;
    /// Otherwise the point does not read the element, which may not exist.
    Sym condition;
    /// The scalar that stands for it in `body`.
    Container value;
  };

  std::vector<Load> loads;
  Region body;
  /// How many points it pays a thread to load for at once.
  int batch = 1;
};

/// For the body of a map or a reduce whose last index is `index`. Containers in `own` are not in
/// memory that is worth waiting for.
EarlyLoads early_loads(const Region& body, const Symbol& index, const FlatSet<Container>& own,
                       const Aliases& aliases);

}  // namespace triode::cuda
