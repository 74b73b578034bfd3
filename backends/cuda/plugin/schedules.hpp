// The schedules and places that the CUDA backend understands. docs/cuda.md describes them.

#pragma once

#include <triode/ir/op.hpp>

namespace triode::cuda {

struct Schedule {
  enum class Kind : std::uint8_t {
    other,
    points,   ///< "gpu": a kernel with a thread for each point.
    teams,    ///< "gpu_teams" or "gpu_teams_128": a kernel with a team for each point.
    grid,     ///< "gpu_grid": a kernel in which the whole grid is one team.
    threads,  ///< "gpu_threads": a nest that a team shares out.
    graph,    ///< "gpu_graph": a loop on the host whose launches are replayed as CUDA graphs.
  };

  Kind kind = Kind::other;
  int team_size = 0;  ///< Zero leaves it to the sizes.

  /// Throws Error for a schedule that starts with "gpu" and does not suit the nest.
  explicit Schedule(const Op& op);

  bool is_kernel() const { return kind >= Kind::points && kind <= Kind::grid; }
};

inline bool is_on_device(const Container& container) { return container.place() == "device"; }
inline bool is_shared(const Container& container) { return container.place() == "shared"; }

}  // namespace triode::cuda
