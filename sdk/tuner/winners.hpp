// Where tuned recipes are kept.

#pragma once

#include <triode/tune.hpp>

namespace triode::detail {

/// Whether or not there is such a file. Source positions do not count, so moving a function in its
/// file keeps its winner.
std::string winner_path(const Compiler& compiler, const Program& program,
                        const NamedTensors& inputs, const std::string& backend);

}  // namespace triode::detail
