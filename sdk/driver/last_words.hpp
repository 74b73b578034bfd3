// What to tell the user if a plugin's code crashes or hangs the process.

#pragma once

#include <string>

namespace triode::driver {

/// While it lives, a fatal signal or a long silence prints the text and exits with status 1.
/// There may be one at a time.
class LastWords {
 public:
  LastWords();
  LastWords(const LastWords&) = delete;
  LastWords& operator=(const LastWords&) = delete;
  ~LastWords();

  /// It is also a sign of life.
  void set(const std::string& text);
};

}  // namespace triode::driver
