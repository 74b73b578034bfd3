// The shared libraries that generated code needs, where this process has loaded them from.

#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include <triode/ir/program.hpp>

namespace triode::host {

std::string library_of(void* function);
std::string runtime_library();
std::string sleef_library();

/// Beyond the runtime, which every program links.
std::set<std::filesystem::path> routine_libraries(const Program& program);

/// All that the program needs, at any remove, but for those of the C and C++ languages.
std::vector<std::string> libraries_to_ship(const Program& program);

}  // namespace triode::host
