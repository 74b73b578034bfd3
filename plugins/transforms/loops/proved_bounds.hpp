// Whether an element exists without the help of the checks in a nest's body.

#pragma once

#include <triode/ir/cursor.hpp>

namespace triode::transforms {

inline bool exists_at_every_point(const Memlet& element, const Cursor& nest) {
  if (!element.is_fixed_by(nest.body().effects().symbols)) return false;
  Facts facts = nest.facts();
  for (const Dim& dim : nest.dims()) facts = facts.with(dim.contains(dim.index));
  Sym inside = 1;
  for (std::size_t axis = 0; axis < element.index.size(); ++axis)
    inside =
        inside && 0 <= element.index[axis] && element.index[axis] < element.container.shape()[axis];
  return facts.proves(inside);
}

}  // namespace triode::transforms
