// Taking nests apart, and putting them together.

#pragma once

#include <triode/ir/cursor.hpp>

namespace triode {

/// What is left of a nest inside its leading dimensions.
Region inside(const Op& nest, std::size_t depth);

/// What a nest does at one value of its first index, as a copy that can stand beside it. Exits
/// still count the nest among their loops.
Region iteration(const Op& nest, const Sym& value);

/// `body` under a branch on `condition`, or less if the facts settle that.
Region guarded(const Sym& condition, const Region& body, const Facts& facts, const Span& span);

/// The parent of `op` as it would be with `replacement` in its place.
Op parent_with(const Cursor& op, const Region& replacement);

/// Whether both are of one kind and define the same indices for what is inside them.
bool same_scope(const Op& a, const Op& b);

/// Every element of an array, under new indices.
Window whole(const Container& array);

/// A map of one tasklet, under indices of its own. Without dimensions, just the tasklet.
Op over(const std::vector<Dim>& dims, const Tasklet& tasklet, const Span& span);

/// Whether a map or a reduce is around the operation, at any distance.
bool is_shared_out(const Cursor& op);

}  // namespace triode
