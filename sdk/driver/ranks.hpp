// Reading a program and its inputs for a mesh of ranks.

#pragma once

#include "options.hpp"

namespace triode::driver {

namespace option {

inline constexpr Option ranks{
    "--ranks", "MESH", "so many MPI ranks, or a mesh of them such as 2x2; auto takes the setting"};
inline constexpr Option shard{
    "--shard", "NAME=AXES",
    "for each axis of an array, the mesh axis that cuts it or _, as in u=0,_", nullptr, true};

}  // namespace option

/// From --ranks, or else the job that this process is a rank of. Empty if there is neither.
std::vector<int> mesh_from(const CommandLine& line, const Settings& settings);

/// Reads no element of any array: the inputs then have shapes and shardings alone.
ReadOptions outlines_from(const CommandLine& line, const Compiler& compiler,
                          const std::vector<int>& mesh);

/// This rank's shard of each input that the program has sharded, and its other inputs whole.
NamedTensors inputs_for(const CommandLine& line, const Compiler& compiler, const Program& program);

}  // namespace triode::driver
