// Scalar functions: what a plugin adds to the primitives that tasklets are made of.
//
// Like a primitive, one has no effects and never traps, so it may be evaluated early or needlessly.

#pragma once

#include <functional>

#include <triode/ir/prim.hpp>

namespace triode {

class Expr;

/// It must last as long as the process, since expressions point to it.
struct ScalarFunction {
  std::string_view name;
  /// Roughly, in additions.
  int cost;
  /// The type of the result. Nothing if it does not take such operands.
  std::optional<DType> (*type)(std::span<const DType> operands);
  /// For constant folding and the interpreter. Each spelling must give the same bits.
  Scalar (*evaluate)(std::span<const Scalar> operands);
  /// The body of a function of x0, x1 and so on, in "C++" or "CUDA C++". Empty if it has none
  /// there.
  std::string (*spelling)(std::string_view language);
  /// If the C++ spelling calls into a run-time library, gives the address of something in it.
  void* (*library)() = nullptr;
  /// The partial derivative of `call` by one of its inexact operands, or nothing if it is unknown.
  /// A function of complex numbers must be holomorphic.
  std::optional<Expr> (*derivative)(const Expr& call, std::size_t operand) = nullptr;
};

/// Gives null for a name that it does not know.
using FindFunction = std::function<const ScalarFunction*(std::string_view name)>;

}  // namespace triode
