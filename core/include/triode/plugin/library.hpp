// Library nodes, and the expansions that turn them into what a backend can run.

#pragma once

#include <triode/analysis/facts.hpp>
#include <triode/ir/program.hpp>
#include <triode/plugin/backend.hpp>
#include <triode/plugin/registry.hpp>
#include <triode/support/verdict.hpp>

namespace triode {

/// Where the derivatives of a call's operands lie. Each window has the type and the shape of its
/// operand. It is absent for an input that is constant, or an output that nothing needs.
struct Derivatives {
  std::vector<std::optional<Window>> inputs;
  std::vector<std::optional<Window>> outputs;
};

/// Gives meaning to the Calls whose kind is its name.
class LibraryNode : public Extension {
 public:
  static constexpr auto kind = "library node";

  /// Whether the operands and attributes make sense.
  virtual Verdict check(const Call& call) const = 0;
  /// Few do, since that type has no sums of its own.
  virtual bool takes_f16() const { return false; }

  /// The rule for its derivative: operations that overwrite the outputs' tangents, and are linear
  /// in those of the inputs. They run after the call, and may read its operands, none of which it
  /// has updated in place. Reverse mode transposes them. Without a rule, the expansion "pure" is
  /// differentiated. A rule throws Error for a call that has no derivative.
  virtual std::optional<Region> tangent(const Call&, const Derivatives&, const Span&) const {
    return std::nullopt;
  }
  /// The transpose of that, which only a node needs whose tangent() calls the node itself. It
  /// overwrites the inputs' adjoints. The adjoint of z = x + iy is d/dx + i d/dy.
  virtual std::optional<Region> adjoint(const Call&, const Derivatives&, const Span&) const {
    return std::nullopt;
  }
  /// Whether an ordered call does the same again on copies of its operands, and nothing else.
  virtual bool is_repeatable(const Call&) const { return false; }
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

/// Lets stored recipes and graphs go on naming the expansion T as they did before it was renamed.
#define TRIODE_STORED_NAME(stored, T)                                                         \
  struct T##AsStored final : T {                                                              \
    static constexpr auto name = stored;                                                      \
    static constexpr auto help = "A name that stored recipes may have for another expansion"; \
    std::optional<int> rank(const ::triode::Call& call,                                       \
                            const ::triode::Capabilities& backend) const override {           \
      return T::rank(call, backend) ? std::optional(-1) : std::nullopt;                       \
    }                                                                                         \
  };                                                                                          \
  TRIODE_PLUGIN(T##AsStored)
