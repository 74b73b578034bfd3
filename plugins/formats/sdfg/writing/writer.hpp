// Writes a program as a graph that DaCe 2.0 loads.

#pragma once

#include <triode/ir/program.hpp>
#include <triode/plugin/registry.hpp>

namespace triode::sdfg {

std::string write(const Program& program, const Registry& registry);

}  // namespace triode::sdfg
