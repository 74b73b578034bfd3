// Core's patterns, with names in place of the members of a Match struct.

#pragma once

#include "binding.hpp"

namespace triode::python::ir {

/// Every node of a pattern has one of these as its member. Only the pattern's graph is used.
struct Slots {
  Cursor op;
  Containers containers;
};

struct CaptureNames {
  /// In the order of the graph's nodes.
  std::vector<std::string> ops{};
  std::vector<std::string> containers{};
  /// The calls that made the pattern, as nested tuples. They stand for it in cache keys.
  nb::object history{};

  /// Throws Error if a name is in both.
  void append(const CaptureNames& more);
};

struct NamedPattern {
  Pattern<Slots> pattern;
  CaptureNames names;

  /// By name. Nothing if a container is missing.
  std::optional<nb::dict> captures(const Site& site) const;
};

}  // namespace triode::python::ir
