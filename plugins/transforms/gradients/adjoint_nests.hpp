// The adjoint of a map or a reduce. What its iterations read in common, they now add to in common.

#pragma once

#include <triode/analysis/facts.hpp>

#include "draft.hpp"

namespace triode::gradients {

/// `nest` has the reverse sweep of each iteration as its body, whatever its kind says. Shifted sums
/// become gathers, and then each dimension is a map if its iterations do not meet, and otherwise a
/// reduce or a loop.
Region parallel_adjoint(const Op& nest, const Facts& facts);

/// Spells out each sum that stands in no reduce.
Region with_plain_sums(const Region& region);

}  // namespace triode::gradients
