// What `triode serve FILE` and `fast.workbench()` hand to the workbench.

#pragma once

#include "command.hpp"
#include "document.hpp"

namespace triode::server {

/// Tells workers where the server keeps its state.
inline constexpr auto state_variable = "TRIODE_SERVER_STATE";

inline constexpr driver::Option captured_option{
    "--captured", "FOLDER", "what fast.workbench() has written, in place of FILE"};

/// The document's name as `path`, and its `source` as Subject takes that; null if no file was
/// named. Its arguments and graphs are copied into the state.
Json given_source(const driver::CommandLine& line);

/// The `name` and the `files` of a source, as they are on disk now.
Json source_on_disk(const std::string& path);

/// Where the arguments or the graph with this digest are kept. Throws Error if it is not a digest.
std::string given_file(const std::string& digest, const std::string& extension);

}  // namespace triode::server
