// Reads the graphs of DaCe 0.10, 1.0 and 2.0.

#pragma once

#include <triode/plugin/format.hpp>

namespace triode::sdfg {

Program read(const ReadRequest& request);

}  // namespace triode::sdfg
