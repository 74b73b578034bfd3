#pragma once

#include "command.hpp"

namespace triode::server {

namespace option {

inline constexpr driver::Option memory_limit{
    "--memory-limit", "MIB", "of each compilation and run; the default is half of the machine's"};

}  // namespace option

inline constexpr int default_port = 5000;
inline constexpr int last_port = 65535;

driver::Command serve_command();
driver::Command client_command();
driver::Command work_command();

/// The user's servers share it, and `triode client` reads it.
std::string token_file();

}  // namespace triode::server
