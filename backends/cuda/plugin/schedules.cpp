#include "schedules.hpp"

namespace triode::cuda {

Schedule::Schedule(const Op& op) {
  const auto* nest = op.as<Nest>();
  if (nest == nullptr || !nest->schedule.starts_with("gpu")) return;
  const std::string& word = nest->schedule;
  const bool loop = nest->kind == Nest::Kind::loop;
  if (word == "gpu_threads") kind = Kind::threads;
  if (word == "gpu_graph" && loop) kind = Kind::graph;
  if (word == "gpu" && !loop) kind = Kind::points;
  if (word == "gpu_teams" && !loop) kind = Kind::teams;
  if (word == "gpu_grid" && !loop) kind = Kind::grid;
  for (int size = 32; size <= 1024 && !loop; size *= 2) {
    if (word != format("gpu_teams_{}", size)) continue;
    kind = Kind::teams;
    team_size = size;
  }
  if (kind == Kind::other)
    fail(op.span(), "the cuda backend has no schedule '{}' for a {}; it has {}", word, nest->kind,
         loop ? "gpu_graph and gpu_threads"
              : "gpu, gpu_teams, gpu_teams_32 to gpu_teams_1024, gpu_grid and gpu_threads");
}

}  // namespace triode::cuda
