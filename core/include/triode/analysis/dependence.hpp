// Dependences: whether two executions may touch one element, with at least one writing it.
//
// Transformations ask their legality questions here. What cannot be proved is refused, and a
// refusal names the two accesses.

#pragma once

#include <triode/analysis/footprint.hpp>
#include <triode/ir/cursor.hpp>
#include <triode/support/verdict.hpp>

namespace triode {

/// Whether two reductions of the same kind into one element count as meeting.
enum class Reductions : std::uint8_t { conflict, commute };

/// Legal if no access of `first` meets one of `second` where `when` holds. In `when`, the inner
/// symbols of `second` appear as their twins. Facts and aliases are taken at `at`. In a strict
/// program, a raise also conflicts with a write to an argument and with a raise of another type.
Verdict independent(const Footprint& first, const Footprint& second, const Cursor& at,
                    const Sym& when = 1, Reductions reductions = Reductions::conflict);

/// Legal if the iterations of a nest may run in any order, or at once.
Verdict iterations_independent(const Cursor& nest, Reductions reductions = Reductions::conflict);

/// The same for a nest that would take the place of the one at `at`.
Verdict iterations_independent(const Op& nest, const Cursor& at,
                               Reductions reductions = Reductions::conflict);

/// Whether each point of the nest has elements of the array to itself, as its subscripts show.
bool is_divided_among(const Op& nest, const Container& array, const Aliases& aliases);

/// Legal if no range uses the index of another.
Verdict is_rectangular(const std::vector<Dim>& dims, const Span& where);
/// The same for a nest and the one that is its whole body, with nothing declared between them.
Verdict is_rectangular_nest(const Cursor& outer, const Cursor& inner);

/// Legal if nothing between `op` and position `until` of its region writes what `op` reads.
Verdict inputs_unchanged(const Cursor& op, int until);

/// Legal if `op` may be delayed until just before its later sibling `until`.
Verdict can_delay(const Cursor& op, const Cursor& until);

}  // namespace triode
