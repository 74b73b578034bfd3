// An exported library and the files that go with it.

#pragma once

#include <filesystem>

#include <triode/triode.hpp>

namespace triode::detail {

/// Beside the library go its header, its files for CMake and pkg-config, and a folder with the
/// shared libraries that it needs.
void save_library(const Program& program, const std::filesystem::path& path,
                  const ExportOptions& options, const Compiler& compiler);

}  // namespace triode::detail
