// The Python that belongs to this tree. A command that has Python files on its plugin path starts
// again within it.

#pragma once

#include <string>
#include <vector>

#include <triode/support/settings.hpp>

namespace triode::driver {

/// Its path. It can import triode from then on. Throws Error, ending with `consequence`, if Triode
/// was built without one.
std::string prepare_python(const std::string& consequence);

/// What the command was given, for starting it again.
void remember_command(const std::vector<std::string>& words);

/// Returns if no plugin needs Python, or if Python is running this command already.
void restart_for_python_plugins(const Settings& settings);

/// Replaces this process.
[[noreturn]] void become(std::vector<std::string> command);

}  // namespace triode::driver
