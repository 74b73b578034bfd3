// What travels to a remote machine: Triode itself, with its libraries, and a job's inputs.

#pragma once

#include "../commands.hpp"

namespace triode::executors {

struct Payload {
  /// The driver's arguments, with paths within the archive. Output k is in the folder "out/k".
  Words arguments;
  /// Where the outputs are wanted.
  Words outputs;
};

/// Writes `archive`, using `folder` for links to what it holds.
Payload pack(const Job& job, const Settings& settings, const std::string& folder,
             const std::string& archive);

void run_tar(const Words& arguments);

}  // namespace triode::executors
