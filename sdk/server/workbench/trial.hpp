// A version of the subject, with its arguments, and the place at which it is to run.

#pragma once

#include <chrono>

#include "subject.hpp"

namespace triode::server {

inline double since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// A browser on this machine is busy for a moment with whatever has just been printed.
void settle();

class Trial {
 public:
  /// Makes the arguments, as the first of so many stages.
  Trial(Task& task, int stages);

  const Program& program() const { return program_; }
  const NamedTensors& inputs() const { return inputs_; }
  bool is_local() const { return where_ == "local"; }
  int repetitions() const { return task_.preferences["execution/general/repetitions"]; }
  void begin(const std::string& stage);

  /// All that a time depends on but the source and the version. Two times can be compared only if
  /// their conditions are the same text.
  std::string conditions() const;

  /// The optimiser's steps for one machine may keep the program from being divided. So on ranks
  /// only the user's `own` steps are taken, and the optimiser goes on from there.
  std::int64_t replaced_steps() const;

  /// The best time on this machine, and what the program gave.
  std::pair<double, NamedTensors> time_on(const Compiler& compiler) const;

  /// Has the driver run it on ranks or remotely, and returns the outputs.
  NamedTensors run_elsewhere(const std::vector<std::string>& flags,
                             const std::function<void(const std::string&)>& hear) const;
  /// Of the lines that it prints. This one is kept out of the run's output.
  static bool is_profile(const std::string& line) { return line.starts_with(R"({"calls":)"); }

  /// Adds the `conditions`, the `outputs`, and `check`: empty if they are right, and otherwise what
  /// is wrong.
  Json checked(Json result, const NamedTensors& outputs);

 private:
  std::pair<double, NamedTensors> time(const Kernel& kernel, int count) const;
  /// Writes the graph and the inputs, and returns the words that name them to the driver.
  std::vector<std::string> prepare_job() const;

  Task& task_;
  int stages_;
  int stage_ = 0;
  std::string where_;
  Subject subject_;
  Program program_;
  NamedTensors inputs_;
};

}  // namespace triode::server
