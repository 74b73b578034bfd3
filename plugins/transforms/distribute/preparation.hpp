// Rewrites of the whole program, still for one process, that leave its statements fit to share out.

#pragma once

#include "cuts.hpp"

namespace triode::distribute {

struct Prepared {
  Program program;
  Divisions divisions;
};

Prepared prepare(Program program);

}  // namespace triode::distribute
