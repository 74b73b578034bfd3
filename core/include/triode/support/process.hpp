// Child processes. No shell is involved, so arguments stay text.

#pragma once

#include <functional>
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
/// Waiting is an interruption point, and an interruption ends the child and all that it has
/// started.
ProcessResult run_process(const std::vector<std::string>& command);

struct Conversation {
  /// Takes what the child prints as it comes, from descriptor 1 or 2.
  std::function<void(int, std::string_view)> hear;
  /// Asked ten times a second for a few bytes of input. If it returns nothing, the input is
  /// closed, and the child has a few seconds to end before it is killed.
  std::function<std::optional<std::string>()> say;
  /// Files that take the place of its input or its standard output.
  std::string input{};
  std::string output{};
};

/// Runs to completion, and returns the status.
int converse(const std::vector<std::string>& command, const Conversation& conversation);

}  // namespace triode
