// Graphs as DIODE's clients hold them: DaCe's JSON.
//
// A client sends a graph back with each step. So that it is then the very same program, with the
// same matches, the JSON carries the text form and a digest of the rest. If a client has edited the
// JSON, the digest differs and the JSON is read.

#pragma once

#include "worker.hpp"

namespace triode::server {

Json to_sdfg(const Compiler& compiler, const Program& program);
Program from_sdfg(const Task& task, const Json& graph);

/// The node at [region, state, node]. Throws Error if there is none.
Json& node_at(Json& graph, const Json& triple);

/// The [region, state, node] of each operation of a graph that Triode wrote, by its place.
std::multimap<std::string, Json> nodes_by_place(const Json& graph);

/// Those of the operation at a place or, for a loop or a branch, of those directly within it.
Json nodes_at(const std::multimap<std::string, Json>& nodes, const std::string& place);

}  // namespace triode::server
