// DaCe prints a Python tasklet as C++, so its numbers follow C++: integers divide towards zero,
// small ones widen to int, and a float32 stays one beside any integer but not beside a literal 0.5.

#pragma once

#include <triode/trace/builder.hpp>

namespace triode::dace {

struct Typed {
  Expr expr;
  /// It is C++'s `int`, kept as an i64 so that it stays symbolic.
  bool plain_int = false;

  DType dtype() const { return plain_int ? DType::i32 : expr.dtype(); }
  static Typed integer(const Sym& value) { return {Expr(value), true}; }
};

Expr truth(const Typed& value);
/// As an assignment converts.
Expr converted(const Typed& value, DType dtype);

/// These refuse through the builder what C++ would not compile.
Typed unary(const Builder& builder, const std::string& sign, const Typed& a);
Typed binary(const Builder& builder, const std::string& sign, const Typed& a, const Typed& b);
Typed choice(const Expr& condition, const Typed& a, const Typed& b);

/// By the last part of its name: "sqrt", "float32". Nothing if there is none.
std::optional<Typed> function(const Builder& builder, const std::string& name,
                              const std::vector<Typed>& arguments);

}  // namespace triode::dace
