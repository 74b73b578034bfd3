// Child processes. No shell is involved, so arguments stay text.

#pragma once

#include <optional>
#include <string>
#include <vector>

namespace triode {

struct ProcessResult {
  int status = 0;      ///< The exit status, or 128 plus the signal that ended it.
  std::string output;  ///< Standard output and standard error together.
};

/// The executable that `name` means: itself if it holds a slash, otherwise the first on PATH.
std::optional<std::string> find_program(const std::string& name);

/// Runs to completion with no input. Throws Error if the program cannot be started.
ProcessResult run_process(const std::vector<std::string>& command);

}  // namespace triode
