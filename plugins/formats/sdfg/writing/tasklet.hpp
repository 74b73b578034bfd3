// Straight code, with branches at most, as one Python tasklet.

#pragma once

#include <set>

#include <triode/analysis/aliases.hpp>

#include "spelling.hpp"

namespace triode::sdfg {

/// What one connector of a node stands for.
struct Connection {
  std::string connector;
  Container array;
  bool is_output = false;
  /// Without them it is the whole array, of which the node may touch any part.
  std::optional<std::pair<Index, Index>> first_and_last{};
  std::optional<Prim> reduction{};
  /// It rebinds a reference.
  bool sets = false;
};

struct TaskletCode {
  std::string code;
  std::vector<Connection> connections;
  std::set<std::string> exceptions;
};

bool fits_a_tasklet(const Region& body);

/// Whether DaCe has each of the reductions as a conflict resolution.
bool has_resolvable_reductions(const Region& body);
std::string resolution_for(Prim prim, DType dtype);

/// With `resolves`, reductions into what is outside become conflict resolutions.
TaskletCode tasklet_for(const Region& body, bool resolves, const Aliases& aliases, Names& names);

}  // namespace triode::sdfg
