// What to tell the user if a plugin's code crashes or hangs the process.

#pragma once

#include <string>

namespace triode::driver {

/// While it lives, a fatal signal or a minute without a call of set() prints the text and exits
/// with status 1. There may be one at a time.
class CrashReporter {
 public:
  CrashReporter();
  CrashReporter(const CrashReporter&) = delete;
  CrashReporter& operator=(const CrashReporter&) = delete;
  ~CrashReporter();

  /// It also restarts the timeout.
  void set(const std::string& text);
};

}  // namespace triode::driver
