// Chooses what runs on the device.
//
// Each outermost map or reduce that can be a kernel becomes one, and the host keeps the control
// flow around them. Sequential code stays on the host too, unless it is short beside the resident
// data that it touches: then one thread runs it where the data is.

#pragma once

#include <triode/ir/program.hpp>

namespace triode::offload {

struct Choices {
  /// Every kernel has a thread for each point, which runs the nests inside it alone.
  bool sequential_inner = false;
  /// The labels of nests, and the names of containers whose nests, stay on the host.
  std::vector<std::string> host_nests{};
  std::vector<std::string> host_data{};
};

Program with_kernels(Program program, const Choices& choices);

}  // namespace triode::offload
