// Removes what some containers do not depend on, from a whole region at once. The analysis ignores
// the order of operations, so unlike DeadDataflowElimination it also finds dead cycles.

#pragma once

#include <triode/ir/op.hpp>

namespace triode::gradients {

/// Keeps all that can be seen from outside the region.
Region without_dead_code(const Region& region);

/// For a second run of code that has already run to its end. It keeps no effect but the writes to
/// `wanted`, and a check only if that costs no further values. Its loops are as structured() leaves
/// them.
Region needed_for(const Region& region, const FlatSet<Container>& wanted,
                  const FlatSet<Symbol>& symbols = {});

}  // namespace triode::gradients
