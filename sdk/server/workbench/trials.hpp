// The workbench's tasks that wait in the queue. A line such as "[2/5] ..." tells their progress.

#pragma once

#include "worker.hpp"

namespace triode::server {

/// Times a version as it stands, `where` asked, and compares what it gives with the untransformed
/// program's.
Json time_version(Task& task);
/// The same here, with a profile, the machine's peaks and the times on fewer cores.
Json profile_version(Task& task);
/// The steps that a search finds from a version.
Json tune_version(Task& task);

}  // namespace triode::server
