// Expressions: the typed scalar trees that tasklets evaluate.
//
// There are no implicit conversions and no effects. Every operand is evaluated, those of `select`
// too, so each load must be in bounds; a load that is only sometimes valid belongs in a Branch.
//
// An f16 is only ever loaded or cast: an operation on it is built as one on f32, between casts.
//
// Constants fold as an expression is built, and so does arithmetic on symbols: an i64 or bool
// that needs no data is always a single symbolic leaf, which analyses can reason about.

#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include <triode/ir/container.hpp>
#include <triode/ir/scalar_function.hpp>
#include <triode/support/diagnostic.hpp>

namespace triode {

class Expr {
 public:
  enum class Kind : std::uint8_t { constant, symbolic, load, apply };

  explicit Expr(const Scalar& value);
  explicit Expr(const Sym& value);
  explicit Expr(Memlet element);
  /// Throws Error if the operands do not suit the primitive.
  Expr(Prim prim, std::vector<Expr> operands, Maths maths = Maths::numpy);

  Expr(const ScalarFunction& function, std::vector<Expr> operands);
  /// The C library's function, as CPython calls it.
  static Expr libm(Prim prim, std::vector<Expr> operands) {
    return {prim, std::move(operands), Maths::libm};
  }
  static Expr condition(const Sym& holds);
  static Expr number(double value, DType dtype) { return Expr(Scalar::of(value).cast(dtype)); }
  Expr cast(DType to) const;

  Kind kind() const;
  DType dtype() const;

  /// Each gives nothing for an expression of another sort.
  std::optional<Scalar> constant() const;
  const Sym* symbolic() const;
  /// Like `symbolic`, for a size or an index: there, large coefficients are taken not to wrap.
  std::optional<Sym> as_size() const;
  const Memlet* load() const;
  bool is(Prim prim) const { return kind() == Kind::apply && this->prim() == prim; }

  Prim prim() const;
  Maths maths() const;
  /// Null unless the primitive is `extension`.
  const ScalarFunction* function() const;
  std::span<const Expr> operands() const;
  const Expr& operand(std::size_t k) const { return operands()[k]; }

  /// The same function of other operands.
  Expr with_operands(std::vector<Expr> operands) const;

  /// Arithmetic and loads, in additions. A repeated part counts each time.
  int cost() const;

  /// Where the source asks for this operation, however statements have been fused since. A leaf has
  /// none. An operation that transform() or with_operands() puts in its place inherits it, and
  /// equality ignores it.
  const Span& origin() const;
  /// With that origin for each operation that has none.
  Expr from(const Span& origin) const;

  void each_leaf(const std::function<void(const Expr&)>& visit) const;
  void each_load(const std::function<void(const Memlet&)>& visit) const;
  /// Whether the test is true of it, or of a part of it.
  bool holds(const std::function<bool(const Expr&)>& test) const;
  Expr with_loads(const std::function<Expr(const Memlet&)>& change) const;
  /// Rebuilds the tree from the leaves up, passing each new node through `change`.
  Expr transform(const std::function<Expr(const Expr&)>& change) const;

  bool operator==(const Expr& other) const;

 private:
  struct Node;
  explicit Expr(Node node);
  static Expr in_place_of(const Expr& replaced, Expr made);
  std::shared_ptr<const Node> node_;
};

inline Expr operator+(const Expr& a, const Expr& b) { return {Prim::add, {a, b}}; }
inline Expr operator-(const Expr& a, const Expr& b) { return {Prim::sub, {a, b}}; }
inline Expr operator*(const Expr& a, const Expr& b) { return {Prim::mul, {a, b}}; }
inline Expr operator/(const Expr& a, const Expr& b) { return {Prim::div, {a, b}}; }
inline Expr operator&(const Expr& a, const Expr& b) { return {Prim::bit_and, {a, b}}; }
inline Expr operator|(const Expr& a, const Expr& b) { return {Prim::bit_or, {a, b}}; }
inline Expr operator-(const Expr& a) { return {Prim::neg, {a}}; }
inline Expr operator~(const Expr& a) { return {Prim::invert, {a}}; }

/// Combining with it changes nothing, not even the sign of a zero. `prim` must have an identity.
inline Expr neutral(Prim prim, DType dtype) {
  const Expr value(*identity(prim, dtype));
  return prim == Prim::add && is_inexact(dtype) ? -value : value;
}

inline Expr strong_mul(const Expr& a, const Expr& b) { return {Prim::strong_mul, {a, b}}; }

/// A real number is its own conjugate.
inline Expr conjugate(const Expr& z) {
  if (!is_complex(z.dtype())) return z;
  return {Prim::complex, {Expr(Prim::real, {z}), -Expr(Prim::imag, {z})}};
}

inline Expr select(const Expr& condition, const Expr& then, const Expr& otherwise) {
  return {Prim::select, {condition, then, otherwise}};
}

}  // namespace triode
