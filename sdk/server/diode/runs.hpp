#pragma once

#include "worker.hpp"

namespace triode::server {

/// Checks a request to run, and gives the plan that waits in the queue.
Json prepare_run(Task& task);
/// Its result holds the `timings`.
Json execute_run(Task& task);

}  // namespace triode::server
