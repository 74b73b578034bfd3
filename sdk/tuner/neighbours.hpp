// The recipes that are one change away from another. No transformation is known by name.

#pragma once

#include <triode/triode.hpp>

namespace triode::detail {

/// Takes the place of the step at `position`, or at the end follows them all.
struct Change {
  std::size_t position;
  std::optional<Step> step;
  std::string description;
};

/// In a seeded order: each step that shapes a nest left out, or with its numbers scaled by up to
/// four, and each scheduling step that is legal on the result.
std::vector<Change> changes_to(const Recipe& recipe, const Program& result,
                               const Compiler& compiler);

/// Applies the changed recipe to `program`, leaving out the later steps that no longer apply, and
/// returns those that did.
Recipe replay(const Recipe& recipe, const Change& change, Program& program,
              const Compiler& compiler);

}  // namespace triode::detail
