// A function that runs partly in CPython. Only running it there tells what its parts are.

#pragma once

#include "worker.hpp"

namespace triode::server {

/// Has Python import the source and call the function once. The reply's `parts` are as
/// triode/_workbench/capture.py describes them.
Json find_parts(Task& task);

}  // namespace triode::server
