// Tasks run in other processes, so that neither a program nor a plugin can bring the server down.
//
// A task has a `name`, a `request` and the client's `preferences`. It is handed over as a folder
// with task.json, in which the worker leaves result.json or failure.json. If it is stopped, its
// interim.json is the result.

#pragma once

#include <functional>
#include <mutex>
#include <semaphore>
#include <stop_token>

#include "child.hpp"
#include "document.hpp"

namespace triode::server {

struct Limits {
  int seconds;
  int memory_mb;
};

struct Ending {
  /// The exit status, or 128 and the signal.
  int status = 0;
  /// JSON: the task's result or, if it has failed, a failure().
  std::string reply{};
  bool has_failed = false;

  static Ending in_failure(int status, const std::string& message);
};

/// An `error`, with the `traceback` that shows it and its located `remarks`.
Json failure(const std::string& message);

/// Gives a task a process of its own, whose output goes to `hear`. When this returns, the process
/// and all of its group are gone.
Ending run_alone(const Json& task, const Limits& limits,
                 const std::function<void(std::string_view)>& hear, const std::stop_token& stop);

/// Processes for the tasks that execute none of the user's code. Each serves many, since one that
/// has loaded its plugins and remembers its proofs answers in half the time.
class Workers {
 public:
  Workers(const Limits& limits, int count) : limits_(limits), turns_(count) {}

  /// Waits for one to be free.
  Ending ask(const Json& task);

 private:
  struct Worker {
    std::unique_ptr<Child> child;
    int served = 0;
  };

  Worker engage(const std::string& folder);

  Limits limits_;
  std::counting_semaphore<> turns_;
  std::mutex mutex_;
  std::vector<Worker> idle_;
};

}  // namespace triode::server
