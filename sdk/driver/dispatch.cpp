// Finding the command, and turning what it throws into a message and a status.

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include <triode/triode.hpp>

#include "command.hpp"
#include "python.hpp"

namespace triode::driver {
namespace {

using Words = std::vector<std::string>;

using Commands = std::vector<Command>;

std::string overview(const Commands& commands) {
  std::string text =
      "usage: triode COMMAND [ARGUMENTS]\n"
      "       triode --version\n\n"
      "Compiles NumPy programs and runs them.\n\n"
      "commands:\n";
  for (const Command& command : commands)
    text += format("  {} {}\n", padded(command.name, 14), command.summary);
  return format("{}\n'triode COMMAND --help' describes one. The manual starts at {}.", text,
                installed("share/triode/README.md"));
}

/// Takes the command's name off the front of `words`. It may be two words long: "plugins new".
const Command& take_command(const Commands& commands, Words& words) {
  Words names{"--help", "--version"};
  for (const Command& command : commands) names.emplace_back(command.name);
  std::string name = words.front();
  const auto continues = [&](const std::string& known) { return known.starts_with(name + " "); };
  const bool two =
      words.size() > 1 && !words[1].starts_with('-') && std::ranges::any_of(names, continues);
  if (two) name += " " + words[1];
  words.erase(words.begin(), words.begin() + (two ? 2 : 1));
  for (const Command& command : commands)
    if (command.name == name) return command;
  misuse("unknown {} '{}'{}", name.starts_with('-') ? "option" : "command", name,
         suggestion(name, names));
}

int report(int status, const std::string& message) {
  // So that the message follows what has been printed when both streams go to one place.
  std::fflush(stdout);
  std::fputs((message + "\n").c_str(), stderr);
  return status;
}

int report(const UsageError& error, std::string_view invocation) {
  const std::string_view message = error.what();
  const std::string pointer = message.ends_with('?') ? "" : format("; see '{} --help'", invocation);
  return report(2, format("error: {}{}", message, pointer));
}

[[noreturn]] void hand_over(const Command& command, Words words) {
  words.insert(words.begin(), {installed("bin/triode-server"), command.name});
  become(words);
}

int execute(const Command& command, const Words& words) {
  if (command.execute == nullptr) hand_over(command, words);
  try {
    if (const std::optional<CommandLine> line = parse(command, words))
      return command.execute(*line);
    say("{}", help(command));
    return 0;
  } catch (const UsageError& error) {
    return report(error, format("triode {}", command.name));
  }
}

int choose(const Commands& commands, Words words) {
  if (words.empty()) return report(2, overview(commands));
  const std::string first = words.front();
  if (first == "--version") {
    say("triode {}", version());
  } else if (first == "--help" || first == "-h" || first == "help") {
    words.erase(words.begin());
    if (!words.empty()) return execute(take_command(commands, words), {"--help"});
    say("{}", overview(commands));
  } else {
    const Command& command = take_command(commands, words);
    return execute(command, words);
  }
  return 0;
}

}  // namespace

std::string installed(const std::string& path) {
  return (std::filesystem::path(Registry::install_folder()) / "../../.." / path).lexically_normal();
}

int dispatch(const Commands& commands, const Words& words) {
  remember_command(words);
  try {
    const int status = choose(commands, words);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
      fail("cannot write to standard output: {}", std::strerror(errno));
    return status;
  } catch (const UsageError& error) {
    return report(error, "triode");
  } catch (const Error& error) {
    return report(1, error.what());
  } catch (const std::bad_alloc&) {
    return report(1, "error: out of memory");
  } catch (const std::exception& error) {
    return report(1, format("error: {}", error.what()));
  } catch (...) {
    return report(1, "error: a plugin threw something that is not a std::exception");
  }
}

}  // namespace triode::driver
