// Probes: ordered calls of a routine around what is timed, so a backend needs to know nothing of
// profiles. The one before an operation gives its number, and the one after gives no text.
//
// They go in after lowering, so that they sway none of its choices.

#pragma once

#include <triode/profile.hpp>

namespace triode::detail {

struct Probed {
  Program program{};
  /// One for each number, with no measurement yet. Its estimates are for one run.
  std::vector<Profile::Entry> entries{};
  std::vector<bool> communicates{};
  /// Whether a call has an effect beyond its arguments.
  bool prints = false;
};

Probed with_probes(const Compiler& compiler, const Program& program, const NamedTensors& inputs,
                   const std::string& backend);

}  // namespace triode::detail
