// The elementary functions that NumPy's stand for, on single values.

#pragma once

#include <optional>

#include <triode/ir/prim.hpp>

namespace triode::detail {

/// With the bits that generated code gives. Nothing for any other primitive.
std::optional<Scalar> evaluate_elementary(Prim prim, const Scalar& a, const Scalar& b);

}  // namespace triode::detail
