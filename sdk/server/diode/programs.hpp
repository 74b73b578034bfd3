// The programs that a request's `code`, `sdfg`, `optpath` and `sdfg_props` describe.

#pragma once

#include "worker.hpp"

namespace triode::server {

struct Submission {
  /// Each name with its text. They have been written to the working folder.
  Json files = Json::object();
  /// The one that a run executes; empty if there is no code.
  std::string script{};
  /// With the steps and the edits applied.
  std::map<std::string, Program> programs{};
};

/// Executes none of the code. A script that is to be run need not have a program with types.
Submission read_submission(const Task& task, bool is_for_a_run = false);

/// Those of the matches that are legal. An `optpath` counts through them in this order.
Json matching_opts(const std::vector<Candidate>& found, const Json& graph,
                   const Registry& registry);

}  // namespace triode::server
