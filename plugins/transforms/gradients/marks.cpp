#include "marks.hpp"

#include <charconv>

#include <triode/plugin/library.hpp>
#include <triode/plugin/scalar_function.hpp>

#include "draft.hpp"

namespace triode::gradients {
namespace {

struct WithDerivative {
  static constexpr auto name = "with_derivative";
  static constexpr auto help = "Its first operand, with the derivative of its second";
  static constexpr int cost = 0;

  static std::optional<DType> type(std::span<const DType> x) {
    const bool suit = x.size() == 3 && is_inexact(x[0]) && x[1] == x[0] && x[2] == DType::i64;
    return suit ? std::optional(x[0]) : std::nullopt;
  }
  static Scalar evaluate(std::span<const Scalar> x) { return x[0]; }
  static std::string spelling(std::string_view) { return "return x0;"; }
};

struct Mark : LibraryNode {
  Verdict check(const Call& call) const override {
    return call.ordered ? legal : refuse({}, "it is ordered");
  }
  bool takes_f16() const override { return true; }
  bool is_repeatable(const Call&) const override { return true; }
};

#define TRIODE_MARK(kind, text)              \
  struct kind##_mark final : Mark {          \
    static constexpr auto name = node::kind; \
    static constexpr auto help = text;       \
  };                                         \
  TRIODE_PLUGIN(kind##_mark)

TRIODE_MARK(independent, "Starts a function that is to be differentiated")
TRIODE_MARK(dependent, "Ends a function that is to be differentiated")
TRIODE_MARK(pull_back, "The gradient of such a function for a cotangent")
TRIODE_MARK(custom_rule, "Starts a call that has a rule of the user's own")
TRIODE_MARK(read_adjoint, "Gives such a rule its cotangent")
TRIODE_MARK(add_adjoint, "Takes the gradient from such a rule")
TRIODE_MARK(tape_plan, "What the reverse sweep of a loop stores and recomputes")
TRIODE_PLUGIN(WithDerivative)

/// A function that is sure to raise has no end, and so its marks stay. It then runs as it is.
struct Unfinished : Expansion {
  static constexpr auto help = "For a function that always raises";

  std::optional<int> rank(const Call&, const Capabilities&) const override { return 0; }

  Region expand(const Call& call, const Span& span) const override {
    Draft out{span};
    for (const Window& output : call.outputs) out.clear(output);
    return out.region();
  }
};

#define TRIODE_UNFINISHED(kind)                 \
  struct kind##_pure final : Unfinished {       \
    static constexpr auto name = #kind ".pure"; \
  };                                            \
  TRIODE_PLUGIN(kind##_pure)

TRIODE_UNFINISHED(custom_rule)
TRIODE_UNFINISHED(read_adjoint)
TRIODE_UNFINISHED(add_adjoint)

}  // namespace

const Call* as_node(const Op& op, std::string_view kind) {
  const auto* call = op.as<Call>();
  return call && call->kind == kind ? call : nullptr;
}

const Call* as_node(const Op& op, std::string_view kind, int level) {
  const Call* call = as_node(op, kind);
  return call && level_of(*call) == level ? call : nullptr;
}

int level_of(const Call& call) {
  int level = 1;
  if (const auto given = call.attributes.find("level"); given != call.attributes.end())
    std::from_chars(given->second.data(), given->second.data() + given->second.size(), level);
  return level;
}

Expr with_derivative(const Expr& value, const Expr& surrogate, int level) {
  return {scalar_function<WithDerivative>, {value, surrogate, Expr(Sym(level))}};
}

std::optional<int> surrogate_level(const Expr& expr) {
  if (expr.function() != &scalar_function<WithDerivative>) return std::nullopt;
  return static_cast<int>(expr.operand(2).constant().value_or(Scalar{}).integer);
}

Expr Level::plain(const Expr& expr) const {
  return expr.transform([&](const Expr& part) {
    const std::optional<int> level = surrogate_level(part);
    return level && (is_last || level == number) ? part.operand(0) : part;
  });
}

Region without_marks(const Region& region, const Level& level) {
  const auto is_spent = [&](const Op& op, std::string_view kind) {
    return level.is_last ? as_node(op, kind) : as_node(op, kind, level.number);
  };
  const auto reads_adjoint = [&](const Op& op) { return is_spent(op, node::read_adjoint); };
  return expanded(region, [&](const Op& op) {
    const auto* branch = op.as<Branch>();
    if (is_spent(op, node::custom_rule) || is_spent(op, node::tape_plan) ||
        (branch && std::ranges::any_of(branch->then.ops(), reads_adjoint)))
      return Region();
    return Region({op.with_expressions([&](const Expr& e) { return level.plain(e); })});
  });
}

}  // namespace triode::gradients
