// Liveness: whether what a container holds can still be observed.

#pragma once

#include <triode/ir/cursor.hpp>

namespace triode {

/// A temporary that is only ever touched element by element, under its own name. Every access to
/// one is in plain sight, so its layout and its very existence are the optimiser's to choose.
bool is_private(const Container& container, const Cursor& at);

/// False only if nothing can read what `op` leaves in `container`.
bool live_after(const Cursor& op, const Container& container);

/// False only if every read of `container` in `region` finds a value written earlier in the same
/// execution of the region. `facts` are those at its start.
bool live_on_entry(const Region& region, const Container& container, const Facts& facts);

}  // namespace triode
