// Shorthands for writing what a function computes for one element.

#pragma once

#include <limits>

#include <triode/ir/expr.hpp>

namespace triode::numpy {

inline Expr like(const Expr& x, double value) { return Expr::number(value, x.dtype()); }
inline Expr f(Prim prim, const Expr& x) { return {prim, {x}}; }
inline Expr f(Prim prim, const Expr& x, const Expr& y) { return {prim, {x, y}}; }
inline Expr re(const Expr& x) { return is_complex(x.dtype()) ? f(Prim::real, x) : x; }
inline Expr im(const Expr& x) { return is_complex(x.dtype()) ? f(Prim::imag, x) : like(x, 0); }
inline Expr is_zero(const Expr& x) { return f(Prim::eq, x, like(x, 0)); }

inline Expr is_nan(const Expr& x) {
  return is_inexact(x.dtype()) ? f(Prim::ne, x, x) : Expr::condition(0);
}

inline Expr is_inf(const Expr& x) {
  if (is_complex(x.dtype())) return is_inf(re(x)) | is_inf(im(x));
  return is_float(x.dtype())
             ? f(Prim::eq, f(Prim::abs, x), like(x, std::numeric_limits<double>::infinity()))
             : Expr::condition(0);
}

inline Expr is_finite(const Expr& x) { return ~(is_nan(x) | is_inf(x)); }

}  // namespace triode::numpy
