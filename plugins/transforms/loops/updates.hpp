// Recognising an update that could be a reduction.

#pragma once

#include <triode/analysis/cost.hpp>
#include <triode/analysis/strictness.hpp>

namespace triode::transforms {

/// `rest` such that `value` is prim(accumulator, rest), up to the order of operations.
inline std::optional<Expr> without(const Expr& value, const Expr& accumulator, Prim prim) {
  const bool subtracts = prim == Prim::add && value.is(Prim::sub);
  if (!value.is(prim) && !subtracts) return std::nullopt;
  const Expr& left = value.operand(0);
  const Expr& right = value.operand(1);
  if (left == accumulator) return subtracts ? -right : right;
  if (right == accumulator && !subtracts) return left;
  const std::optional<Expr> inner = without(left, accumulator, prim);
  return inner ? std::optional(Expr(value.prim(), {*inner, right})) : std::nullopt;
}

inline std::optional<Tasklet> as_reduction(const Tasklet& tasklet) {
  if (tasklet.reduction) return tasklet;
  if (tasklet.value.kind() != Expr::Kind::apply) return std::nullopt;
  const Prim prim = tasklet.value.is(Prim::sub) ? Prim::add : tasklet.value.prim();
  if (!identity(prim, tasklet.value.dtype())) return std::nullopt;
  const std::optional<Expr> rest = without(tasklet.value, Expr(tasklet.target), prim);
  return rest ? std::optional(Tasklet{tasklet.target, *rest, prim}) : std::nullopt;
}

/// Whether every iteration means the same element by it.
inline bool is_one_place(const Memlet& target, const Op& loop) {
  return loop.effects().writes.contains(target.container) &&
         target.is_fixed_by(loop.effects().symbols);
}

/// Whether a range of the nest is known to have fewer points than this.
inline bool is_shorter(const Cursor& nest, const Dim& dim, int points) {
  if (const auto extent = dim.extent().constant()) return *extent < points;
  return nest.facts().proves(dim.extent() < points);
}

/// A loop, or a reduce whose sums may not be regrouped.
inline bool runs_in_order(const Op& op, const Program& program) {
  return op.as(Nest::Kind::loop) ||
         (has_rounding_sums(op) && order_of(*op.as<Nest>(), program) < Nest::Order::pairwise);
}

/// A nest in order that does nothing but add a term of a few operations to one total.
inline bool is_cheap_sum(const Op& op, const Program& program) {
  if (!op.as<Nest>() || op.as<Nest>()->body.ops().size() != 1) return false;
  const auto* update = op.as<Nest>()->body.ops().front().as<Tasklet>();
  return update && is_one_place(update->target, op) && distinct_cost(update->value) <= 8 &&
         as_reduction(*update) && runs_in_order(op, program);
}

}  // namespace triode::transforms
