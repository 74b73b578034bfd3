// What `triode serve FILE` hands to the workbench.

#pragma once

#include "command.hpp"
#include "document.hpp"

namespace triode::server {

/// Tells workers where the server keeps its state.
inline constexpr auto state_variable = "TRIODE_SERVER_STATE";

/// The file's full `path`, and its `source` as Subject takes that; null if no file was named. Its
/// --input is copied into the state.
Json given_source(const driver::CommandLine& line);

/// Where the arguments with this digest are kept. Throws Error if it is not a digest.
std::string data_file(const std::string& digest);

}  // namespace triode::server
