// Control flow in a form that can be run backwards.

#pragma once

#include <triode/ir/program.hpp>

namespace triode::gradients {

/// Without the branches that are always taken.
Region without_groups(const Region& region);

/// Breaks and continues become flags and branches, unless they leave the region. A loop that can
/// end early is then *open*: its body starts by counting itself, and ends with its only break.
/// Conditions and symbols read no inexact value, but a scalar that holds their outcome.
Region structured(const Region& region);

bool is_open_loop(const Op& op);
/// The scalar in which an open loop counts how often its body has started.
Memlet counter_of(const Op& loop);
/// An open loop as a plain one of so many iterations.
Op counted(const Op& loop, const Sym& iterations);

/// An unordered nest as loops, which run from the last point to the first if asked.
Op as_loops(const Op& nest, bool backwards = false);

/// The body of a program or a function. Instead of returning, it sets the scalars and ends.
Region assigning_results(const Region& body, const std::vector<Container>& results);

}  // namespace triode::gradients
