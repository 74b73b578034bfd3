// What the parts of one differentiation share.

#pragma once

#include <set>

#include <triode/analysis/aliases.hpp>
#include <triode/plugin/library.hpp>
#include <triode/plugin/transformation.hpp>

#include "marks.hpp"

namespace triode::gradients {

/// What the reverse sweep of one loop keeps.
struct LoopPlan {
  /// Those of the loop.
  std::string label;
  Span span;
  /// Empty unless it has checkpoints.
  std::optional<Decision> checkpoints{};
  /// The arrays that its reverse sweep needs: by name, and in words.
  std::set<std::string> recomputed{};
  std::set<std::string> stored{};
  std::vector<Decision> arrays{};
  /// Whether steps have asked for the one and the other.
  bool chose_checkpoints = false;
  bool chose_arrays = false;
};

struct Context {
  const Program& program;
  const Registry& registry;
  Level level;
  bool is_reverse;

  /// The derivatives of the program's functions, by name. One that is being made has no body yet.
  std::map<std::string, Program> functions{};
  std::vector<LoopPlan> plans{};

  bool is_repeatable(const Call& call) const {
    const auto* kind = registry.find<LibraryNode>(call.kind);
    return !call.ordered || (kind != nullptr && kind->is_repeatable(call));
  }

  /// A name for something made from a function, which the program does not have.
  std::string name_for(const std::string& function, std::string_view suffix) const {
    std::string name = format("{}_{}", function, suffix);
    while (program.function(name) != nullptr) name += "_";
    return name;
  }
};

inline constexpr auto way_out =
    "give it a rule with triode.custom_vjp, or pass its operands through triode.stop_gradient";

/// A region, with the memory by which it is differentiated and the memory whose derivative is
/// asked.
struct Problem {
  Region region;
  std::vector<Container> sources;
  std::vector<Container> sinks;
};

}  // namespace triode::gradients
