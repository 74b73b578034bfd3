// Executors run the driver somewhere: here, on MPI ranks, or on another machine.

#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include <triode/plugin/extension.hpp>
#include <triode/support/settings.hpp>

namespace triode {

struct Job {
  /// One argument of the driver. Where the job runs, a file's has the path that it has there.
  struct Word {
    enum class Kind : std::uint8_t { text, input, output };

    std::string text;
    Kind kind = Kind::text;
    /// What stands before a path, such as "u=".
    std::string prefix{};
  };

  std::vector<Word> arguments;
  int ranks = 1;
  /// For a remote executor. If it is empty, the settings name one.
  std::string host{};
  /// Takes what the job prints as it comes, from descriptor 1 or 2.
  std::function<void(int, std::string_view)> output = [](int, std::string_view) {};
};

class Executor : public Extension {
 public:
  static constexpr auto kind = "executor";

  /// Returns the job's exit status once none of its processes is left, which `stop` hastens. Throws
  /// Error if it cannot be started or is lost. The caller discards the outputs unless this gives 0.
  virtual int run(const Job& job, const Settings& settings, std::stop_token stop) const = 0;
};

}  // namespace triode
