// Taking nests apart.

#pragma once

#include <triode/analysis/facts.hpp>
#include <triode/ir/op.hpp>

namespace triode {

/// What is left of a nest inside its leading dimensions.
Region inside(const Op& nest, std::size_t depth);

/// What a nest does at one value of its first index, as a copy that can stand beside it. Exits
/// still count the nest among their loops.
Region iteration(const Op& nest, const Sym& value);

/// `body` under a branch on `condition`, or less if the facts settle that.
Region guarded(const Sym& condition, const Region& body, const Facts& facts, const Span& span);

}  // namespace triode
