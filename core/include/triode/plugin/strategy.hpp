// Strategies choose transformations. They answer with a recipe, so their work can be replayed.

#pragma once

#include <triode/plugin/recipe.hpp>

namespace triode {

/// Follows an optimisation as it happens. Either member may be empty, and may throw to end it.
struct Observer {
  /// A step, the source position of its place, and the program after it.
  std::function<void(const Step&, const Span&, const Program&)> applied{};
  /// A step that was expected to pay, but is not legal. It may be reported more than once.
  std::function<void(const Candidate&)> refused{};
};

class Strategy : public Extension {
 public:
  static constexpr auto kind = "strategy";

  /// Improves `program` and returns the steps that it took.
  virtual Recipe optimize(Program& program, const Registry& registry,
                          const Observer& observer) const = 0;
};

/// Says what a kind of program needs before any backend can run it, whatever the strategy.
class Lowering : public Extension {
 public:
  static constexpr auto kind = "lowering";

  /// Empty for a program of another kind, or one that has had them. Library nodes are still whole.
  virtual Recipe steps(const Program& program) const = 0;
};

}  // namespace triode
