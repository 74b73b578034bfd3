// Compiling and calling a program with sharded arguments.

#pragma once

#include <triode/plugin/backend.hpp>

namespace triode::sharding::detail {

/// Without the parameters that the Distribute step adds.
Program as_callers_see(Program program);

/// With the sharding of each input that has one, where the program does not say otherwise.
Program with_shardings(const Program& program,
                       const std::vector<std::pair<std::string, Tensor>>& inputs);

using Make = std::function<std::shared_ptr<const Executable>(const Settings&)>;

/// The first rank makes it, then one on each other machine, and then the rest, which find it in the
/// cache. A sharded argument of the result has the whole array's layout and the shard's data.
std::shared_ptr<const Executable> make_on_every_rank(const Program& program, Settings settings,
                                                     const Make& make);

}  // namespace triode::sharding::detail
