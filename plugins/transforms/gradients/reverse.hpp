// Reverse mode: a forward sweep that fills a tape, and a reverse sweep that reads it.

#pragma once

#include "context.hpp"
#include "draft.hpp"

namespace triode::gradients {

struct Sweeps {
  /// It takes the place of the problem's region. It has yet to be given its locals, which the other
  /// uses too.
  Draft forward;
  /// Gives the reverse sweep that starts from these adjoints of the sinks, and sets those of the
  /// sources.
  std::function<Region(const std::vector<Window>& seeds, const std::vector<Window>& results)>
      backward;
};

/// Without what it prints. Throws Error if it does anything else that must not happen twice.
Region silenced(const Region& region, Context& context);

/// `later` is all that may run between the two. With `repeats`, the reverse sweep may run any
/// number of times.
Sweeps reversed(const Problem& problem, const Region& later, bool repeats, const Facts& facts,
                Context& context);

}  // namespace triode::gradients
