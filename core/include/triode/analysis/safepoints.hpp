// Safepoints: where a running program may pause for its caller, such as for a signal handler.
//
// The caller can see the arguments, so at a safepoint they must be as they were between two
// iterations of a loop of the source. Inside a fused or tiled nest they are not: one part of an
// array may be many time steps ahead of another.

#pragma once

#include <map>

#include <triode/analysis/aliases.hpp>

namespace triode {

class Safepoints {
 public:
  /// The program must outlive it.
  Safepoints(const Program& program, const Aliases& aliases);

  /// Whether there is one at the start of each iteration of the nest or the While that has this
  /// body. Of a nest with several dimensions, `level` says which.
  bool start(const Region& body, std::size_t level = 0) const;

 private:
  class Finder;

  /// By the operations of a body: how many of its nest's leading dimensions have them.
  std::map<const Op*, std::size_t> levels_;
};

}  // namespace triode
