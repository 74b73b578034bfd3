#pragma once

#include <string_view>

namespace triode::python {

/// The source of a module that the format itself provides; empty if there is none. "prelude" holds
/// built-ins.
std::string_view standard_module(std::string_view name);

}  // namespace triode::python
