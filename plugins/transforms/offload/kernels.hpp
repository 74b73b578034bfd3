// What can be a kernel, and which shape of kernel suits a nest.

#pragma once

#include <triode/ir/cursor.hpp>
#include <triode/support/verdict.hpp>

#include "device.hpp"

namespace triode::offload {

/// Legal if threads on the device can run the operation.
Verdict fits_kernel(const Op& op);

/// Too few points to be worth a launch, or a team's threads.
bool is_tiny(const Nest& nest);

/// Schedules as sequential the nests that are tiny by the ranges around them.
Region with_tiny_nests_marked(const Region& region, const std::vector<Dim>& scope = {});

/// A nest or a library node that a GPU would be good for.
bool is_parallel(const Op& op);

/// How many loops of unknown or great length lie around its deepest statement.
int depth_of(const Op& op);

/// With the nests that are its whole body joined to it, so that all their points are the kernel's.
Op collapsed(const Op& nest);

/// Whether neighbouring threads should take neighbouring points of this nest, and so run the nests
/// inside it alone, for their accesses to coalesce.
bool suits_threads(const Op& nest);

/// The nest with a thread for each point, or with a team that shares out the nests inside it.
Op as_threads(const Op& nest);
Op as_teams(const Op& nest, const std::string& schedule = "gpu_teams");
Op as_kernel(const Op& nest);

/// A kernel of one point that runs the operations.
Op as_lone_kernel(std::vector<Op> ops, const std::string& schedule = "gpu");

/// Legal if the nest can be a kernel with teams of this size, and the schedule for that.
Verdict can_have_teams(const Cursor& nest, std::int64_t size);
std::string teams_of(std::int64_t size);

/// The tiles that cut the last dimensions of a nest, and a nest over one tile for a team to share.
std::pair<std::vector<Dim>, Op> tiled(const Op& nest, const std::vector<int>& sizes);

/// A map or a reduce as loops, for the host to launch kernels from.
Op as_loops(const Op& nest);

}  // namespace triode::offload
