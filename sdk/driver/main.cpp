// The driver. It exits with 0 when done, 1 if the program or its input is wrong, and 2 if the
// command line is.

#include <algorithm>
#include <cerrno>
#include <cstring>

#include <triode/triode.hpp>

#include "command.hpp"

namespace triode::driver {
namespace {

using Words = std::vector<std::string>;

const std::vector<Command>& commands() {
  static const std::vector<Command> all{
      run_command(),           compile_command(), matches_command(), opt_command(),
      explain_command(),       tune_command(),    plugins_command(), plugins_new_command(),
      plugins_check_command(), cache_command(),   doctor_command()};
  return all;
}

std::string overview() {
  std::string text =
      "usage: triode COMMAND [ARGUMENTS]\n"
      "       triode --version\n\n"
      "Compiles NumPy programs and runs them.\n\n"
      "commands:\n";
  for (const Command& command : commands())
    text += format("  {} {}\n", padded(command.name, 14), command.summary);
  return text + "\n'triode COMMAND --help' describes one.";
}

/// Takes the command's name off the front of `words`. It may be two words long: "plugins new".
const Command& take_command(Words& words) {
  Words names{"--help", "--version"};
  for (const Command& command : commands()) names.emplace_back(command.name);
  std::string name = words.front();
  const auto continues = [&](const std::string& known) { return known.starts_with(name + " "); };
  const bool two =
      words.size() > 1 && !words[1].starts_with('-') && std::ranges::any_of(names, continues);
  if (two) name += " " + words[1];
  words.erase(words.begin(), words.begin() + (two ? 2 : 1));
  for (const Command& command : commands())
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

int execute(const Command& command, const Words& words) {
  try {
    if (const std::optional<CommandLine> line = parse(command, words))
      return command.execute(*line);
    say("{}", help(command));
    return 0;
  } catch (const UsageError& error) {
    return report(error, format("triode {}", command.name));
  }
}

int dispatch(Words words) {
  if (words.empty()) return report(2, overview());
  const std::string first = words.front();
  if (first == "--version") {
    say("triode {}", version());
  } else if (first == "--help" || first == "-h" || first == "help") {
    words.erase(words.begin());
    say("{}", words.empty() ? overview() : help(take_command(words)));
  } else {
    const Command& command = take_command(words);
    return execute(command, words);
  }
  return 0;
}

int guarded(const Words& words) {
  try {
    const int status = dispatch(words);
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

}  // namespace
}  // namespace triode::driver

int main(int argc, char** argv) { return triode::driver::guarded({argv + 1, argv + argc}); }
