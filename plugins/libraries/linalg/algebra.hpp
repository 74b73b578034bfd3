// Matrix formulas as operations, for the rules of derivatives.

#pragma once

#include <triode/ir/graph_builder.hpp>
#include <triode/plugin/library.hpp>

namespace triode::linalg {

/// Its elements are computed wherever it is used.
struct Matrix {
  Sym rows;
  Sym columns;
  std::function<Expr(const Sym&, const Sym&)> at;

  /// A window of one axis is a row.
  static Matrix of(const Window& window);
  static Matrix identity(const Sym& order, DType dtype);

  DType dtype() const { return at(0, 0).dtype(); }
  /// The conjugate transpose.
  Matrix adjoint() const;
  Matrix corner(const Sym& height, const Sym& width) const { return {height, width, at}; }
  /// `change` is given each element with its row and its column.
  Matrix with(const std::function<Expr(const Expr&, const Sym&, const Sym&)>& change) const;
};

Matrix operator+(const Matrix& a, const Matrix& b);
Matrix operator-(const Matrix& a, const Matrix& b);

/// The derivatives and the operands of a call, for one matrix of its stack.
class Algebra : public GraphBuilder {
 public:
  using Rule = std::function<void(Algebra&, const Call&, const Derivatives&)>;

  /// Applies a rule to each matrix. The call's first input has two axes beyond those of the stack.
  static Region for_each(const Call& call, const Derivatives& derivatives, const Span& span,
                         const Rule& rule);

  Window new_matrix(DType dtype, const Shape& shape);
  /// A real window takes the real part.
  void set(const Window& window, const Matrix& value);
  /// The matrix where it lies, if it is a window or the transpose of one, and otherwise a copy.
  Window in_memory(const Matrix& value);

  /// In these, a zero factor beats an infinite or NaN one.
  void multiply(const Window& a, const Window& b, const Window& result);
  Matrix product(const Matrix& a, const Matrix& b);
  /// A row with the sum of each column.
  Matrix column_sums(const Matrix& a);

  Matrix solve(const Matrix& a, const Matrix& b);
  Matrix inverse(const Matrix& a) { return solve(a, Matrix::identity(a.rows, a.dtype())); }
  /// Runs a factorisation, and drops its verdict.
  void factorise(Call call);

 private:
  using GraphBuilder::GraphBuilder;
};

}  // namespace triode::linalg
