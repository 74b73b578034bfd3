// Carries out one of the requests that marks.hpp describes.

#pragma once

#include "context.hpp"

namespace triode::gradients {

struct Differentiation {
  /// The operation, in the program as it was, whose region is to be replaced.
  Cursor within;
  Region region{};
  std::vector<Program> functions{};
  std::vector<LoopPlan> plans{};
};

/// Of the function that a `dependent` node ends. Throws Error if it has no derivative. The result
/// is remembered until this thread asks for another, since several steps look at each.
std::shared_ptr<const Differentiation> differentiate(const Cursor& end, const Registry& registry);

/// The `dependent` node of the innermost function around an operation.
std::optional<Cursor> end_around(const Cursor& op);

}  // namespace triode::gradients
