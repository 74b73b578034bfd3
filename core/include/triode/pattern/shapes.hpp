// What a pattern can require of the shape of an operation.
//
//   match::map(&Match::outer).that(has_no_locals).only(match::map(&Match::inner))
//
// A match that fails a requirement is still listed, with the reason. Any function of a cursor that
// gives a Verdict can be one.

#pragma once

#include <functional>

#include <triode/ir/cursor.hpp>
#include <triode/support/verdict.hpp>

namespace triode {

using Requirement = std::function<Verdict(const Cursor&)>;

/// Its regions own no container.
Verdict has_no_locals(const Cursor& op);
/// No break, continue or return leaves one of its regions.
Verdict runs_to_its_end(const Cursor& op);
/// Of a branch.
Verdict has_one_arm(const Cursor& op);
/// Of a nest: no range uses the index of another.
Verdict has_rectangular_range(const Cursor& op);
/// No map or reduce is around it.
Verdict is_outside_maps(const Cursor& op);
Verdict is_outside_functions(const Cursor& op);

/// The test is true of each operation directly in its regions. `noun` names those: "a map".
Requirement holds_only(std::string noun, std::function<bool(const Op&)> test);

}  // namespace triode
