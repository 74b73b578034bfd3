// The chain rule for one node of an expression, in both directions.
//
// The adjoint of z = x + iy is d/dx + i d/dy, so a view of its parts is the adjoint of that view of
// z. Every product is a strong_mul: a zero on either side beats an infinity or a NaN.

#pragma once

#include "draft.hpp"

namespace triode::gradients {

/// Whether a change of that operand can change the node, as the derivative of this level sees it.
bool passes_derivative(const Expr& node, std::size_t operand, int level);

/// Turns an expression of the function's own values into one that can be evaluated where the
/// derivative is.
using Recall = std::function<Expr(const Expr&)>;

/// The part of the node's tangent that is due to one operand. Throws Error if there is no rule.
Expr push_forward(const Expr& node, std::size_t operand, const Expr& tangent, const Recall& recall);
/// What the node's adjoint adds to that of one operand.
Expr pull_back(const Expr& node, std::size_t operand, const Expr& adjoint, const Recall& recall);

/// Computes the costly parts of expressions once, into scalars of a draft. What they load must not
/// change meanwhile.
class SharedValues {
 public:
  explicit SharedValues(Draft& draft) : draft_(draft) {}

  Expr operator()(const Expr& expr);

 private:
  Draft& draft_;
  std::vector<std::pair<Expr, Expr>> held_;
};

}  // namespace triode::gradients
