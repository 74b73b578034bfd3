// A command declares its options as data, from which its parser and its help are both made.

#pragma once

#include <cstdio>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <triode/support/text.hpp>

namespace triode::driver {

/// The command line is wrong, as opposed to the program or its input.
struct UsageError : std::runtime_error {
  using runtime_error::runtime_error;
};

template <class... Args>
[[noreturn]] void misuse(std::string_view pattern, const Args&... args) {
  throw UsageError(format(pattern, args...));
}

struct Option {
  const char* name;   ///< As it is typed: "--entry", "-D".
  const char* value;  ///< What the help calls its value; null for a switch.
  const char* help;
  const char* alias = nullptr;  ///< A short form.
  bool repeats = false;
  bool takes_several = false;  ///< Every word up to the next option is a value.
};

/// What a command was given. Options go by their names.
struct CommandLine {
  std::string operand;
  std::map<std::string, std::vector<std::string>> values;

  bool has(const Option& option) const { return values.contains(option.name); }

  std::vector<std::string> all(const Option& option) const {
    return has(option) ? values.at(option.name) : std::vector<std::string>{};
  }

  std::optional<std::string> get(const Option& option) const {
    return has(option) ? std::optional(values.at(option.name).front()) : std::nullopt;
  }
};

struct Command {
  const char* name;
  const char* operand;  ///< Empty if it takes none, and in brackets if it may be left out.
  const char* summary;
  const char* details = "";
  std::vector<Option> options{};
  /// Returns the exit status. If it is null, `triode-server` has the command: that is a program of
  /// its own, so that its libraries do not slow the start of this one.
  int (*execute)(const CommandLine&) = nullptr;
};

/// Returns 0 when done, 1 if the program or its input is wrong, and 2 if the command line is.
int dispatch(const std::vector<Command>& commands, const std::vector<std::string>& words);

/// A path within the tree that this program was installed in.
std::string installed(const std::string& path);

/// Nothing if the words ask for help. Throws UsageError.
std::optional<CommandLine> parse(const Command& command, const std::vector<std::string>& words);
std::string help(const Command& command);

/// `text` with spaces added, to make a column.
std::string padded(std::string text, std::size_t width);

/// `text` with `prefix` before each line, and no line end after the last.
std::string prefixed(std::string_view prefix, const std::string& text);

/// Writes a line to standard output.
template <class... Args>
void say(std::string_view pattern, const Args&... args) {
  std::puts(format(pattern, args...).c_str());
}

Command run_command();
Command compile_command();
Command matches_command();
Command opt_command();
Command tune_command();
Command plugins_command();
Command plugins_new_command();
Command plugins_check_command();
Command explain_command();
Command cache_command();
Command doctor_command();

inline Command serve_command() {
  return {"serve", "[FILE]", "Serve the workbench and DIODE's protocol"};
}
inline Command client_command() {
  return {"client", "", "Compile, transform and run through a server"};
}

}  // namespace triode::driver
