// Library nodes, and the expansions that turn them into what a backend can run.

#pragma once

#include <triode/analysis/facts.hpp>
#include <triode/ir/program.hpp>
#include <triode/plugin/backend.hpp>
#include <triode/plugin/registry.hpp>
#include <triode/support/verdict.hpp>

namespace triode {

/// Gives meaning to the Calls whose kind is its name.
class LibraryNode : public Extension {
 public:
  static constexpr auto kind = "library node";

  /// Whether the operands and attributes make sense.
  virtual Verdict check(const Call& call) const = 0;
  /// Few do, since that type has no sums of its own.
  virtual bool takes_f16() const { return false; }
};

/// Named "<node>.<implementation>". Each node has a portable one, "<node>.pure".
class Expansion : public Extension {
 public:
  static constexpr auto kind = "expansion";

  /// How well it suits; the highest is chosen. Nothing if it cannot serve.
  virtual std::optional<int> rank(const Call& call, const Capabilities& backend) const = 0;
  /// What takes the call's place. It may hold other library nodes.
  virtual Region expand(const Call& call, const Span& span) const = 0;
};

/// None for a name that is no backend's, such as that of a format.
Capabilities capabilities_of(const std::string& backend, const Registry& registry);

/// Expands every library node, by the one that its "implementation" attribute names if it has one,
/// and resolves the routines that are then called.
Program expand_library_nodes(const Program& program, const std::string& backend,
                             const Registry& registry);

}  // namespace triode
