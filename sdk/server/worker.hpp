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

using Tasks = std::map<std::string, Json (*)(Task&)>;

Tasks diode_tasks();
Tasks workbench_tasks();

/// The user's files lie in the working folder. Throws Error for a name that leads out of it.
void write_user_file(const std::string& name, const std::string& text);
/// A path for a file of the task's own, apart from those.
std::string scratch(const std::string& name);

/// Runs a command, and gives `hear` each line of its standard output. Returns the status.
int run_child(const std::vector<std::string>& command,
              const std::function<void(const std::string&)>& hear = {});

/// The time, if it is one of the lines that `triode run --repetitions` prints.
std::optional<double> seconds_in(const std::string& line);

/// An Error, as a reply holds it.
Json to_json(const Error& error);

}  // namespace triode::server
