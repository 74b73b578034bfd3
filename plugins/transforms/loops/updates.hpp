// Recognising an update that could be a reduction.

#pragma once

#include <triode/ir/op.hpp>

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
  const auto fixed = [&](const Sym& s) { return loop.effects().symbols.includes(s.symbols()); };
  return loop.effects().writes.contains(target.container) &&
         std::ranges::all_of(target.index, fixed);
}

}  // namespace triode::transforms
