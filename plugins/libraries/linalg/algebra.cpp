#include "algebra.hpp"

#include <triode/ir/nests.hpp>
#include <triode/ir/remap.hpp>

namespace triode::linalg {

Matrix Matrix::of(const Window& window) {
  const Shape shape = window.shape();
  if (shape.size() == 1)
    return {1, shape[0], [=](const Sym&, const Sym& j) { return Expr(window.at({j})); }};
  return {shape[0], shape[1], [=](const Sym& i, const Sym& j) { return Expr(window.at({i, j})); }};
}

Matrix Matrix::identity(const Sym& order, DType dtype) {
  return {order, order,
          [=](const Sym& i, const Sym& j) { return Expr::condition(equal(i, j)).cast(dtype); }};
}

Matrix Matrix::adjoint() const {
  return {columns, rows, [at = at](const Sym& i, const Sym& j) { return conjugate(at(j, i)); }};
}

Matrix Matrix::with(const std::function<Expr(const Expr&, const Sym&, const Sym&)>& change) const {
  return {rows, columns,
          [at = at, change](const Sym& i, const Sym& j) { return change(at(i, j), i, j); }};
}

Matrix operator+(const Matrix& a, const Matrix& b) {
  return a.with([b](const Expr& x, const Sym& i, const Sym& j) { return x + b.at(i, j); });
}

Matrix operator-(const Matrix& a, const Matrix& b) {
  return a.with([b](const Expr& x, const Sym& i, const Sym& j) { return x - b.at(i, j); });
}

Region Algebra::for_each(const Call& call, const Derivatives& derivatives, const Span& span,
                         const Rule& rule) {
  Algebra algebra(span);
  if (call.inputs[0].dims.size() == 2) {
    rule(algebra, call, derivatives);
    return algebra.region();
  }
  const Dim stack{Symbol("matrix"), 0, call.inputs[0].shape()[0]};
  const auto take_one = [&](Window& window) {
    const Dim first = window.dims.front();
    window.dims.erase(window.dims.begin());
    window.memlet = Remap().set(first.index, first.begin + stack.index)(window.memlet);
  };
  Call one = call;
  Derivatives of_one = derivatives;
  for (auto* operands : {&one.inputs, &one.outputs}) std::ranges::for_each(*operands, take_one);
  for (auto* operands : {&of_one.inputs, &of_one.outputs})
    for (std::optional<Window>& window : *operands)
      if (window) take_one(*window);
  return Region({Op(Nest{Nest::Kind::map, {stack}, for_each(one, of_one, span, rule)}, span)});
}

Window Algebra::new_matrix(DType dtype, const Shape& shape) {
  return whole(temporary("matrix", dtype, shape));
}

void Algebra::set(const Window& window, const Matrix& value) {
  const Matrix target = Matrix::of(window);
  map("i", target.rows, [&](const Sym& i) {
    map("j", target.columns,
        [&](const Sym& j) { assign(target.at(i, j), value.at(i, j).cast(target.dtype())); });
  });
}

Window Algebra::in_memory(const Matrix& value) {
  const Dim i{Symbol("i"), 0, value.rows}, j{Symbol("j"), 0, value.columns};
  const Expr element = value.at(i.index, j.index);
  if (element.load())
    if (Window window{{i, j}, *element.load()}; window.strides()) return window;
  Window copy = new_matrix(value.dtype(), {value.rows, value.columns});
  set(copy, value);
  return copy;
}

// BLAS knows no such zeros, so a result that has a NaN is computed again without it.
void Algebra::multiply(const Window& a, const Window& b, const Window& result) {
  emit(Call{"matmul", {a, b}, {result}});
  const Matrix c = Matrix::of(result);
  const Array spoilt = temporary("spoilt", DType::b8);
  assign(spoilt(), 0);
  reduce("i", c.rows, [&](const Sym& i) {
    reduce("j", c.columns, [&](const Sym& j) {
      accumulate(spoilt(), Expr(Prim::ne, {c.at(i, j), c.at(i, j)}), Prim::bit_or);
    });
  });
  branch(spoilt(), [&] {
    loop("i", c.rows, [&](const Sym& i) {
      loop("j", c.columns, [&](const Sym& j) {
        branch(Expr(Prim::ne, {c.at(i, j), c.at(i, j)}), [&] {
          assign(c.at(i, j), 0);
          loop("k", a.shape()[1], [&](const Sym& k) {
            assign(c.at(i, j), c.at(i, j) + strong_mul(Expr(a.at({i, k})), Expr(b.at({k, j}))));
          });
        });
      });
    });
  });
}

Matrix Algebra::product(const Matrix& a, const Matrix& b) {
  const Window left = in_memory(a), right = in_memory(b);
  const Window result = new_matrix(a.dtype(), {a.rows, b.columns});
  multiply(left, right, result);
  return Matrix::of(result);
}

Matrix Algebra::column_sums(const Matrix& a) {
  Matrix sums = Matrix::of(new_matrix(a.dtype(), {a.columns}));
  map("j", a.columns, [&](const Sym& j) {
    assign(sums.at(0, j), 0);
    reduce("i", a.rows, [&](const Sym& i) { accumulate(sums.at(0, j), a.at(i, j)); });
  });
  return sums;
}

Matrix Algebra::solve(const Matrix& a, const Matrix& b) {
  const Window x = new_matrix(b.dtype(), {b.rows, b.columns});
  factorise({"solve", {in_memory(a), in_memory(b)}, {x}});
  return Matrix::of(x);
}

void Algebra::factorise(Call call) {
  call.outputs.push_back(whole(temporary("verdict", DType::i64)));
  emit(std::move(call));
}

}  // namespace triode::linalg
