// Runs of the driver in other processes: here, on MPI ranks, or on another machine.
//
//   using enum triode::Job::Word::Kind;
//   const triode::Job job{{{"run"}, {"heat.tir", input}, {"-o"}, {"u.npz", output}}};
//   const int status = triode::Execution(compiler, "ssh", job).wait();

#pragma once

#include <chrono>
#include <future>

#include <triode/plugin/executor.hpp>
#include <triode/triode.hpp>

namespace triode {

/// It starts at once, and is cancelled if it is dropped. Outputs appear only if the job succeeds.
class Execution {
 public:
  /// `executor` is "local", "mpi", "ssh" or a plugin's. The job's output is taken on another
  /// thread.
  Execution(const Compiler& compiler, const std::string& executor, Job job);
  Execution(const Execution&) = delete;
  Execution& operator=(const Execution&) = delete;
  ~Execution() { cancel(); }

  void cancel() { stop_.request_stop(); }
  bool ends_within(std::chrono::milliseconds time) const;
  /// The exit status, once. Throws Error if the job could not be started, or was lost.
  int wait() { return status_.get(); }

 private:
  std::stop_source stop_;
  std::future<int> status_;
};

}  // namespace triode
