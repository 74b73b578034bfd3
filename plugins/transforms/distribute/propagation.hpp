// From the shardings of the arguments to those of every other array.

#pragma once

#include "cuts.hpp"

namespace triode::distribute {

/// Arrays that hand their storage to each other are divided alike, and one whose storage is viewed
/// is replicated. So an argument's division here may differ from its sharding.
Divisions propagate(const Program& program);

/// The division that a sharding stands for.
Division division_of(const Container& argument);

}  // namespace triode::distribute
