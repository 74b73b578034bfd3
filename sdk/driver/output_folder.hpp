// A folder of results, in which no earlier run's file may pass for one of the latest.
//
// The folder's `.triode-results.json` lists what the last run wrote, with each file's size and time
// of modification. Only a file that is listed there and has not changed since is ever removed.

#pragma once

#include <filesystem>

#include <triode/npy.hpp>

#include "json.hpp"

namespace triode::driver {

class OutputFolder {
 public:
  /// Before the run. Throws Error if a later Triode has written the list.
  explicit OutputFolder(const std::string& path);

  /// After these have been written: lists them, and removes the earlier run's other files.
  void record_results(const NamedTensors& results) const;
  /// The same after a job, whose own list has arrived with its results.
  void adopt_results() const;

 private:
  Json listed() const;
  Json state_of(const std::string& file) const;
  void record(const std::vector<std::string>& files) const;

  std::filesystem::path folder_;
  Json earlier_;
};

}  // namespace triode::driver
