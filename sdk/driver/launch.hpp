// Handing `triode run` to an executor: for MPI ranks, or for another machine.

#pragma once

#include "ranks.hpp"

namespace triode::driver {

namespace option {

inline constexpr Option output{
    "--output", "FILE", "write the results: OUT.npz, OUT.npy if there is one, or a FOLDER/", "-o"};
inline constexpr Option on{"--on", "HOST", "run there, through ssh; auto takes the setting"};
inline constexpr Option repetitions{"--repetitions", "N",
                                    "run N times on the same inputs, and print each time"};
inline constexpr Option profile{"--profile", nullptr,
                                "print the time of each source line, over repeated calls"};
inline constexpr Option counters{"--counters", nullptr, "profile, with PAPI's hardware counters"};
inline constexpr Option trace{"--trace", "FILE", "profile, and write a Chrome trace"};

}  // namespace option

inline bool asks_for_profile(const CommandLine& line) {
  return line.has(option::profile) || line.has(option::counters) || line.has(option::trace);
}

/// A remote job gets the program as a graph, so it needs none of the files that this was read from.
int launch(const CommandLine& line, const Compiler& compiler, const Program& program);

}  // namespace triode::driver
