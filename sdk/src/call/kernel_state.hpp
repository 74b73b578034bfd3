#pragma once

#include <triode/triode.hpp>

#include "implied.hpp"

namespace triode {

struct Kernel::State {
  Program program;
  std::vector<detail::Implied> implied;
  std::shared_ptr<const Executable> executable;
  bool from_cache;
};

}  // namespace triode
