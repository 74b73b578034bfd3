// Strategies choose transformations. They answer with a recipe, so their work can be replayed.

#pragma once

#include <triode/plugin/recipe.hpp>

namespace triode {

class Strategy : public Extension {
 public:
  static constexpr auto kind = "strategy";

  /// Improves `program` and returns the steps that it took.
  virtual Recipe optimize(Program& program, const Registry& registry) const = 0;
};

}  // namespace triode
