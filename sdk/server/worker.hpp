// The other side of supervisor.hpp: a process that does tasks, each in a folder of its own.

#pragma once

#include <triode/triode.hpp>

#include "document.hpp"

namespace triode::server {

struct Task {
  const Json& request;
  const Json& preferences;
  const Compiler& compiler;
  /// The process's, which is a run's.
  int status = 0;

  std::string backend() const { return preferences["compiler/backend"]; }
  /// As ReadOptions takes it. Strict is the default, so it does not override a graph's own word.
  std::optional<bool> is_strict() const {
    return preferences["compiler/fp"] == "fast" ? std::optional(false) : std::nullopt;
  }
  bool is_remote() const { return preferences["execution/general/host"] != "localhost"; }
};

/// An Error that the workbench deals with apart from others. Its reply has the `remedy`:
/// "arguments" if the Arguments field is at fault, or "python" if CPython could run what was
/// refused.
struct RemediableError : Error {
  RemediableError(const char* what_helps, const Error& error) : Error(error), remedy(what_helps) {}

  const char* remedy;
};

using Tasks = std::map<std::string, Json (*)(Task&)>;

Tasks diode_tasks();
Tasks workbench_tasks();

/// The user's files lie in the working folder. Throws Error for a name that leads out of it.
void write_user_file(const std::string& name, const std::string& text);
/// A path for a file of the task's own, apart from those.
std::string scratch(const std::string& name);

/// What a run replies if it is cancelled or reaches the time limit after this.
void keep_interim(const Json& result);

/// Runs a command, and gives `hear` each line of its standard output. Returns the status. What it
/// prints is passed on, but for the lines that `is_private`.
int run_child(const std::vector<std::string>& command,
              const std::function<void(const std::string&)>& hear = {},
              const std::function<bool(const std::string&)>& is_private = {});

/// The time, if it is one of the lines that `triode run --repetitions` prints.
std::optional<double> seconds_in(const std::string& line);

/// An Error, as a reply holds it.
Json to_json(const Error& error);

}  // namespace triode::server
