// Tasks run in processes of their own, so that neither a program nor a plugin can bring the server
// down, and each sees the plugins as they are now.

#pragma once

#include <functional>
#include <stop_token>

#include "document.hpp"

namespace triode::server {

struct Limits {
  int seconds;
  int memory_mb;
};

struct Ending {
  /// The exit status, or 128 and the signal.
  int status;
  /// It has a `result`, or an `error` with its `traceback` and its located `remarks`.
  Json reply;
};

/// A reply that has only this to say.
Json failure(const std::string& message);

/// `task` has a `name`, a `request` and the client's `preferences`. What it prints goes to `hear`.
/// When this returns, the process and all of its group are gone.
Ending supervise(const Json& task, const Limits& limits,
                 const std::function<void(std::string_view)>& hear,
                 const std::stop_token& stop = {});

}  // namespace triode::server
