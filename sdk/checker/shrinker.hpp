// Making a program smaller while it keeps some property.

#pragma once

#include <functional>

#include <triode/ir/program.hpp>

namespace triode::detail {

/// Drops and simplifies parts until every further change loses the property. `keeps` sees only
/// programs that pass the verifier; they may well read uninitialised memory or go out of bounds.
Program shrink(Program program, const std::function<bool(const Program&)>& keeps);

}  // namespace triode::detail
