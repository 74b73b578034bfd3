// Cost estimates. They steer choices that affect speed alone, so they may be rough.

#pragma once

#include <triode/ir/op.hpp>

namespace triode {

/// The additions that an operation is worth: an f64, in the symbols that are defined outside it.
/// A range that depends on data counts as short.
Expr work(const Op& op);

/// As Expr::cost(), but a repeated part counts once.
int distinct_cost(const Expr& expr);
/// That of all its expressions, each counted once however often it runs.
int distinct_cost(const Region& region);

/// Whether every iteration of a nest does about the same work.
bool is_even(const Op& nest);

/// Nothing in it keeps a vector away: no loop, no early return, no allocation.
bool is_straight(const Region& body);

/// How an access moves through memory as one index advances.
enum class Stride : std::uint8_t { fixed, unit, scattered };

Stride stride_along(const Memlet& element, const Symbol& index);

/// Visits every element that the region reads or writes.
void each_element(const Region& region, const std::function<void(const Memlet&)>& visit);
bool any_element(const Region& region, const std::function<bool(const Memlet&)>& test);

}  // namespace triode
