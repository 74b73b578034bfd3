// How a graph asks for a derivative.
//
//   call independent(x) -> (token, x2) [level = "1", mode = "reverse"]
//   ...                                    # the function, on x2
//   call dependent(token, y) -> (y2)
//   call pull_back(token, cotangent) -> (gradient)
//
// The first two nodes copy their operands. In forward mode, `independent` also takes a tangent for
// each input, `dependent` also gives one for each output, and there is no `pull_back`. To the
// optimiser these are ordered nodes like any other, so it may improve the function before that is
// differentiated. The level tells nested derivatives apart. Any such step may regroup the sums of
// the derivative, so `dependent` has the attribute `open_rounding`.
//
// A rule of the user's own lies in a branch, which only the reverse sweep takes:
//
//   call custom_rule(x) -> (taken, link) [level = "1"]
//   if taken {
//     call read_adjoint(link) -> (link, cotangent)
//     ...
//     call add_adjoint(link, x, gradient) -> (link)
//   }
//   y2 = "with_derivative"(y, link, 1)

#pragma once

#include <triode/ir/op.hpp>

namespace triode::gradients {

namespace node {
inline constexpr auto independent = "independent";
inline constexpr auto dependent = "dependent";
inline constexpr auto pull_back = "pull_back";
inline constexpr auto custom_rule = "custom_rule";
inline constexpr auto read_adjoint = "read_adjoint";
inline constexpr auto add_adjoint = "add_adjoint";
/// It stands first in a loop's body, and holds the choices that steps have made for that loop.
inline constexpr auto tape_plan = "tape_plan";
}  // namespace node

/// Null unless the operation is a node of this kind.
const Call* as_node(const Op& op, std::string_view kind);
/// The same, and of this level.
const Call* as_node(const Op& op, std::string_view kind, int level);
int level_of(const Call& call);

inline constexpr int every_level = 0;

/// It equals `value`. At that level it has the derivative of `surrogate`, which is never evaluated.
Expr with_derivative(const Expr& value, const Expr& surrogate, int level);
/// The level of such an expression, or nothing for any other.
std::optional<int> surrogate_level(const Expr& expr);

/// One derivative among those that may be nested.
struct Level {
  int number;
  /// No other is left, so the surrogates of every level have served too.
  bool is_last;

  /// Without the surrogates that have served once this derivative is taken.
  Expr plain(const Expr& expr) const;
};

/// Without those surrogates, and without the rules and the plans that have served.
Region without_marks(const Region& region, const Level& level);

}  // namespace triode::gradients
