// Whether an element exists without the help of the checks in a nest's body.

#pragma once

#include <triode/analysis/box.hpp>
#include <triode/ir/cursor.hpp>

namespace triode::transforms {

inline bool exists_at_every_point(const Memlet& element, const Cursor& nest) {
  return element.is_fixed_by(nest.body().effects().symbols) &&
         nest.facts().with(nest.dims()).proves(in_bounds(element));
}

}  // namespace triode::transforms
