// What a run leaves beside its reply: its arrays, and the trace of a profile. They are files in the
// server's state, of which the oldest go when all together pass a limit.

#pragma once

#include "worker.hpp"

namespace triode::server {

/// Has `write` make a file with this extension, and returns its name.
std::string keep_result(const std::string& extension,
                        const std::function<void(const std::string& path)>& write);

/// Throws Error if it is no such name, or if the file has gone.
std::string result_path(const std::string& name);

/// Keeps what a program has returned and written, and lists that: the `file`, and its `items`.
Json keep_outputs(const Program& program, const NamedTensors& outputs);

/// The task that reduces one array of such a file to what a page can draw.
Json draw_result(Task& task);

}  // namespace triode::server
