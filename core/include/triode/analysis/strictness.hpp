// Strictness: how a step declares that it changes rounding, or what a raise leaves behind.
//
// Its check() passes on what these functions say, and they refuse unless the cursor's licence
// covers the change. So strategies never take such a step in a strict program. A step that is asked
// for by name is checked again under a wider licence, and verification asks under a narrower one.

#pragma once

#include <triode/analysis/footprint.hpp>
#include <triode/ir/cursor.hpp>
#include <triode/support/verdict.hpp>

namespace triode {

/// `how` completes "it changes rounding: ".
Verdict changes_rounding(const Cursor& at, std::string_view how);

/// The step adds the terms of a floating-point sum of this order in other groups.
Verdict regroups_terms(const Cursor& at, Nest::Order order);
/// The same for whichever such sums and products a reduce has. Legal for any other nest.
Verdict regroups(const Cursor& nest);
/// The step cuts a reduce into pieces, which run in order. That regroups a pairwise sum alone.
Verdict cuts(const Cursor& nest);
/// The step turns `total` from a scalar into an element or back, within the operation at `user`.
/// Only a sum into a scalar follows the tree of a pairwise reduce.
Verdict moves_total(const Cursor& user, const Container& total);

/// Whether the points of a reduce meet in a sum or a product whose result depends on their order.
bool has_rounding_sums(const Op& nest);
/// The same for a product in any nest. Not even a GPU or ranks regroup those
/// of a strict program, since a part may overflow where the whole has already met a zero.
bool has_rounding_products(const Op& nest);
/// That of the nest, or `open` if the program is not strict or no sum follows the nest's tree.
Nest::Order order_of(const Nest& nest, const Program& program);

/// Whether the caller can see the container's memory after a raise.
bool outlives_a_raise(const Container& container, const Cursor& at);
/// The step lets the two happen in another order. It is refused if one raises and the other writes
/// to an argument, or raises another type.
Verdict reorders_raises(const Footprint& first, const Footprint& second, const Cursor& at);

}  // namespace triode
