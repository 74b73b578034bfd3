// The small expressions that the rules of Python's values are written with.

#pragma once

#include <triode/ir/expr.hpp>

namespace triode::python {

inline Expr load(const Container& scalar) { return Expr(Memlet{scalar}); }
inline Expr integer(std::int64_t value) { return Expr(Sym(value)); }
inline Expr real(double value) { return Expr::number(value, DType::f64); }
inline Expr absolute(const Expr& value) { return {Prim::abs, {value}}; }
inline Expr below(const Expr& value, double limit) {
  return {Prim::lt, {absolute(value), real(limit)}};
}

}  // namespace triode::python
