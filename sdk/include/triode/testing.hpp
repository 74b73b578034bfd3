// Tests for a plugin's transformations, written as IR before and after. It needs no framework.

#pragma once

#include <memory>
#include <string>

namespace triode {

/// Each check says whether it passed, and explains a failure on standard error.
class PluginTest {
 public:
  /// Sees the plugins in the library's folder and the installed ones. It leaves the user's
  /// plugins, settings and cache alone.
  explicit PluginTest(const std::string& library);

  /// The step turns `before` into `after`, layout aside. Because an expectation can be wrong too,
  /// both must also compute the same on seeded inputs.
  bool rewrites(const std::string& step, const std::string& before, const std::string& after);

  /// The step is refused, with a message that holds `reason`.
  bool refuses(const std::string& step, const std::string& program, const std::string& reason);

  /// For main() to return: 0 if every check has passed.
  int status() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace triode
