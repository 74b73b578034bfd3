// The kernels beneath device arrays: any expression of broadcast operands, stored or reduced.

#pragma once

#include <triode/cuda_array.hpp>
#include <triode/ir/expr.hpp>

namespace triode::cuda::detail {

/// Given one element of each operand.
using Formula = std::function<Expr(const std::vector<Expr>&)>;

/// The result is converted to the target's type. Operands have the target's shape or broadcast to
/// it, and must not overlap it unless they coincide with it.
void compute(const Array& target, const std::vector<Operand>& operands, const Formula& formula);

/// An array of rank 0. The operands are arrays of one shape.
Array reduce(Prim prim, const std::vector<Operand>& operands, const Formula& formula);

/// The axes from slowest to fastest.
std::vector<int> order_of(const Tensor& array);

}  // namespace triode::cuda::detail
