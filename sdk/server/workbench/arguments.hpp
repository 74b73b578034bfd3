// Arguments that are described rather than given.

#pragma once

#include <triode/ir/program.hpp>
#include <triode/npy.hpp>

#include "inputs.hpp"

namespace triode::server {

/// What the Arguments field says: "u = float64[512, 512], steps = 20, p = Params(0.1, (2, 3))".
struct Described {
  /// An argument that is neither an array nor a number is a Python expression.
  struct Expression {
    std::string name;
    /// It takes `np`, and a parameter for each array or typed number that was written in it.
    std::string lambda;
    NamedTensors parameters;
  };

  /// The arrays are blank.
  NamedTensors plain;
  std::vector<Expression> expressions;

  /// Throws Error.
  explicit Described(const std::string& text);

  bool has(const std::string& name) const;
  /// With seeded elements.
  Described filled() const;
};

std::string print_arguments(const NamedTensors& arguments);

using driver::find;

/// Adds a value for each parameter that is neither there nor implied by a shape.
void complete(NamedTensors& arguments, const Program& program);

/// The same shape, with seeded elements: floats from 0.5 to 1.5, and others 0 or 1.
Tensor seeded(const Tensor& outline, std::uint64_t seed);

}  // namespace triode::server
