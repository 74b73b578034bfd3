// Deriving Effects, once, as each operation and region is made.

#pragma once

#include <triode/ir/op.hpp>

namespace triode::detail {

Effects derive_effects(const Op& op);
Effects derive_effects(const std::vector<Op>& ops, const std::vector<Container>& locals);

}  // namespace triode::detail
