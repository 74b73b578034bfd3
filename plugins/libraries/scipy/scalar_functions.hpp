// The scalar functions "special_gamma" and the like, which call the plugin's run-time library.

#pragma once

#include <triode/plugin/functions.hpp>

namespace triode::scipy {

/// "scipy.special._scalar": applies the one that its first argument names to scalars of float64.
Native scalar_call();

/// By its name in routines/special.hpp.
const ScalarFunction& special_function(const std::string& name);
std::optional<Expr> special_derivative(const Expr& call, std::size_t operand);

}  // namespace triode::scipy
