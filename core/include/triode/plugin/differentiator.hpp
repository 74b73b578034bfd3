// Differentiators make the program for a gradient. That is no transformation, since the results
// change.

#pragma once

#include <triode/ir/program.hpp>
#include <triode/plugin/extension.hpp>

namespace triode {

class Differentiator : public Extension {
 public:
  static constexpr auto kind = "differentiator";

  /// `program` returns one real number. The result has the same parameters and effects, and returns
  /// a tuple of that number and its gradient by each of the named parameters. Throws Error if there
  /// is no such gradient.
  virtual Program gradient(const Program& program, const std::vector<std::string>& names) const = 0;
};

}  // namespace triode
