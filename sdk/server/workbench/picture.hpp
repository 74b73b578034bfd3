#pragma once

#include <triode/profile.hpp>

#include "document.hpp"

namespace triode::server {

/// The dataflow graph of the program's body, for drawing. The workbench's api.ts has its shape.
Json picture_of(const Program& program, const SymbolValues& values);

}  // namespace triode::server
