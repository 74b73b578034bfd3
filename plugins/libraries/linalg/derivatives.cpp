#include "derivatives.hpp"

namespace triode::linalg {
namespace {

Expr nought(const Expr& like) { return Expr::number(0, like.dtype()); }
Expr only_if(const Sym& condition, const Expr& x) {
  return select(Expr::condition(condition), x, nought(x));
}
Expr real_part(const Expr& z) { return z.cast(real_type(z.dtype())).cast(z.dtype()); }

/// A zero beats the infinity of a repeated eigenvalue.
Expr over(const Expr& x, const Expr& divisor) {
  return strong_mul(x, (1.0 / divisor).cast(x.dtype()));
}

Matrix zeros_like(const Matrix& a) {
  return a.with([](const Expr& x, auto&, auto&) { return nought(x); });
}

/// The tangent of an input, in the type of the results.
Matrix tangent_of(const Call& call, const Derivatives& d, std::size_t k) {
  return d.inputs[k] ? Matrix::of(*d.inputs[k]) : zeros_like(Matrix::of(call.inputs[k]));
}

/// The Hermitian matrix that has the same lower triangle.
Matrix from_lower(const Matrix& a) {
  return a.with([a](const Expr& x, const Sym& i, const Sym& j) {
    return select(Expr::condition(i > j), x,
                  select(Expr::condition(i < j), conjugate(a.at(j, i)), real_part(x)));
  });
}

/// A row with the diagonal of a' b, which costs less than the whole product.
Matrix diagonal_of_product(Algebra& g, const Matrix& a, const Matrix& b) {
  return g.column_sums(a.with([b](const Expr& x, const Sym& i, const Sym& j) {
    return strong_mul(conjugate(x), b.at(i, j));
  }));
}

/// Each element off the diagonal, over the difference between its column's value and its row's.
Matrix over_gaps(const Matrix& a, const Matrix& values) {
  return a.with([values](const Expr& x, const Sym& i, const Sym& j) {
    return only_if(!equal(i, j), over(x, values.at(0, j) - values.at(0, i)));
  });
}

bool has_columns(const Window& vectors) {
  return vectors.shape()[0] != 0 && vectors.shape()[1] != 0;
}
bool is_wanted(const Derivatives& d, std::size_t k) {
  return d.outputs[k] && has_columns(*d.outputs[k]);
}

/// Sets the tangent of orthonormal columns from that of the leading ones.
Matrix completed(Algebra& g, const Matrix& all, const Matrix& leading) {
  if (all.columns == leading.columns) return leading;
  const Sym rank = leading.columns;
  const Matrix rest{all.rows, all.columns - rank,
                    [=](const Sym& i, const Sym& j) { return all.at(i, j + rank); }};
  const Matrix turn = g.product(all.corner(all.rows, rank), g.product(leading.adjoint(), rest));
  Matrix both = Matrix::of(g.new_matrix(all.dtype(), {all.rows, all.columns}));
  g.map("i", all.rows, [&](const Sym& i) {
    g.map("j", rank, [&](const Sym& j) { g.assign(both.at(i, j), leading.at(i, j)); });
    g.map("j", rest.columns, [&](const Sym& j) { g.assign(both.at(i, j + rank), -turn.at(i, j)); });
  });
  return both;
}

/// Turns the phase of each column so that the element which `is_anchor` names stays real.
Matrix anchored(Algebra& g, const Matrix& tangent, const Matrix& vectors,
                const std::function<Expr(const Sym&, const Sym&)>& is_anchor) {
  const Matrix turns = g.column_sums(tangent.with([=](const Expr& x, const Sym& i, const Sym& j) {
    const Expr anchor = real_part(vectors.at(i, j));
    return select(is_anchor(i, j) & Expr(Prim::ne, {anchor, nought(x)}),
                  over(x - real_part(x), anchor), nought(x));
  }));
  return tangent - vectors.with([=](const Expr& v, auto&, const Sym& j) {
    return strong_mul(v, turns.at(0, j));
  });
}

struct ThinSvd {
  Matrix u, values, v;
};

ThinSvd thin_svd(Algebra& g, const Window& a) {
  const DType dtype = a.memlet.container.dtype();
  const Sym m = a.shape()[0], n = a.shape()[1], k = min(m, n);
  const Window u = g.new_matrix(dtype, {m, k}), values = g.new_matrix(DType::f64, {k}),
               vh = g.new_matrix(dtype, {k, n});
  g.factorise({"svd", {a}, {u, values, vh}});
  return {Matrix::of(u), Matrix::of(values), Matrix::of(vh).adjoint()};
}

}  // namespace

// dx = a \ (db - da x)
void solve_tangent(Algebra& g, const Call& call, const Derivatives& d) {
  Matrix right = tangent_of(call, d, 1);
  if (d.inputs[0]) right = right - g.product(Matrix::of(*d.inputs[0]), Matrix::of(call.outputs[0]));
  if (d.outputs[0]) g.set(*d.outputs[0], g.solve(Matrix::of(call.inputs[0]), right));
}

void solve_adjoint(Algebra& g, const Call& call, const Derivatives& d) {
  const Matrix x = Matrix::of(call.outputs[0]);
  const Matrix right = g.solve(Matrix::of(call.inputs[0]).adjoint(),
                               d.outputs[0] ? Matrix::of(*d.outputs[0]) : zeros_like(x));
  if (d.inputs[1]) g.set(*d.inputs[1], right);
  if (d.inputs[0]) g.set(*d.inputs[0], g.product(zeros_like(right) - right, x.adjoint()));
}

// Only their product has a meaning, so the first takes all of d log det a = trace(a \ da).
void pivots_tangent(Algebra& g, const Call& call, const Derivatives& d) {
  const Matrix diagonal = diagonal_of_product(g, g.inverse(Matrix::of(call.inputs[0])).adjoint(),
                                              tangent_of(call, d, 0));
  const Matrix trace =
      g.column_sums({diagonal.columns, 1, [=](const Sym& i, auto&) { return diagonal.at(0, i); }});
  g.set(*d.outputs[0],
        Matrix::of(call.outputs[0]).with([=](const Expr& pivot, auto&, const Sym& j) {
          return only_if(equal(j, 0), strong_mul(pivot, trace.at(0, 0)));
        }));
}

// dl = l lower(l \ da / l'), with half of the diagonal
void cholesky_tangent(Algebra& g, const Call& call, const Derivatives& d) {
  const Matrix factor = Matrix::of(call.outputs[0]);
  const Matrix inverse = g.inverse(factor);
  const Matrix inner =
      g.product(g.product(inverse, from_lower(tangent_of(call, d, 0))), inverse.adjoint());
  g.set(*d.outputs[0], g.product(factor, inner.with([](const Expr& x, const Sym& i, const Sym& j) {
    return select(Expr::condition(equal(i, j)), 0.5 * x, only_if(i > j, x));
  })));
}

// With c = q' da / r over the leading columns, q' dq is the skew-Hermitian matrix of c's lower
// part.
void qr_tangent(Algebra& g, const Call& call, const Derivatives& d) {
  const Matrix da = tangent_of(call, d, 0);
  const Sym m = da.rows, n = da.columns, k = min(m, n);
  Window vectors = call.outputs[0];
  if (!has_columns(vectors)) {
    vectors = g.new_matrix(da.dtype(), {m, k});
    g.factorise({"qr", call.inputs, {vectors, g.new_matrix(da.dtype(), {k, n})}});
  }
  const Matrix q = Matrix::of(vectors).corner(m, k), r = Matrix::of(call.outputs[1]).corner(k, n);
  const Matrix divided = g.product(da.corner(m, k), g.inverse(r.corner(k, k)));
  const Matrix c = g.product(q.adjoint(), divided);
  const Matrix skew = c.with([=](const Expr& x, const Sym& i, const Sym& j) {
    return select(Expr::condition(i > j), x,
                  select(Expr::condition(i < j), -conjugate(c.at(j, i)), x - real_part(x)));
  });
  if (is_wanted(d, 0))
    g.set(*d.outputs[0], completed(g, Matrix::of(vectors), g.product(q, skew - c) + divided));
  if (!d.outputs[1]) return;
  const Matrix dr = g.product(q.adjoint(), da) - g.product(skew, r);
  g.set(*d.outputs[1], {0, 0, [&](const Sym& i, const Sym& j) {
                          return only_if(i <= j && i < k, dr.at(min(i, k - 1), j));
                        }});
}

void svd_tangent(Algebra& g, const Call& call, const Derivatives& d) {
  const Matrix da = tangent_of(call, d, 0);
  const Sym m = da.rows, n = da.columns, k = min(m, n);
  const Matrix all_u = Matrix::of(call.outputs[0]), all_v = Matrix::of(call.outputs[2]).adjoint();
  const ThinSvd svd =
      has_columns(call.outputs[0]) && has_columns(call.outputs[2])
          ? ThinSvd{all_u.corner(m, k), Matrix::of(call.outputs[1]), all_v.corner(n, k)}
          : thin_svd(g, call.inputs[0]);
  const Matrix da_v = g.product(da, svd.v);
  if (d.outputs[1]) g.set(*d.outputs[1], diagonal_of_product(g, svd.u, da_v));
  if (!is_wanted(d, 0) && !is_wanted(d, 2)) return;

  const Matrix p = g.product(svd.u.adjoint(), da_v);
  const Matrix s = svd.values.with([&](const Expr& x, auto&, auto&) { return x.cast(da.dtype()); });
  const Matrix squares = svd.values.with([](const Expr& x, auto&, auto&) { return x * x; });
  // One side's vectors turn among themselves, and out of their span if there is room.
  const auto side = [&](const Matrix& vectors, const Matrix& own, const Matrix& moved) {
    const Matrix mixed = own.with([&](const Expr& x, const Sym& i, const Sym& j) {
      return strong_mul(x, s.at(0, j)) + strong_mul(conjugate(own.at(j, i)), s.at(0, i));
    });
    const Matrix phases = own.with([&](const Expr& x, const Sym& i, const Sym& j) {
      return only_if(equal(i, j), over(0.5 * (x - real_part(x)), s.at(0, j)));
    });
    const Matrix outside =
        (moved - g.product(vectors, own)).with([=](const Expr& x, auto&, const Sym& j) {
          return only_if(vectors.rows > k, over(x, s.at(0, j)));
        });
    return g.product(vectors, over_gaps(mixed, squares) + phases) + outside;
  };
  if (is_wanted(d, 0)) g.set(*d.outputs[0], completed(g, all_u, side(svd.u, p, da_v)));
  if (is_wanted(d, 2))
    g.set(*d.outputs[2],
          completed(g, all_v, side(svd.v, p.adjoint(), g.product(da.adjoint(), svd.u))).adjoint());
}

// LAPACK makes the first element of each vector real, or with the upper triangle, the last.
void eigh_tangent(Algebra& g, const Call& call, const Derivatives& d) {
  const bool is_upper =
      call.attributes.contains("triangle") && call.attributes.at("triangle") == "U";
  const Matrix given = tangent_of(call, d, 0);
  const Sym n = given.rows;
  Window vectors = call.outputs[1];
  if (!has_columns(vectors)) {
    vectors = g.new_matrix(given.dtype(), {n, n});
    g.factorise({"eigh", call.inputs, {g.new_matrix(DType::f64, {n}), vectors}, call.attributes});
  }
  const Matrix v = Matrix::of(vectors);
  const Matrix da_v = g.product(from_lower(is_upper ? given.adjoint() : given), v);
  if (d.outputs[0]) g.set(*d.outputs[0], diagonal_of_product(g, v, da_v));
  if (!is_wanted(d, 1)) return;
  const Matrix dv =
      g.product(v, over_gaps(g.product(v.adjoint(), da_v), Matrix::of(call.outputs[0])));
  const auto is_anchor = [&](const Sym& i, auto&) {
    return Expr::condition(equal(i, is_upper ? n - 1 : 0));
  };
  g.set(*d.outputs[1], is_complex(v.dtype()) ? anchored(g, dv, v, is_anchor) : dv);
}

// LAPACK gives each vector a length of one, and makes its largest element real.
void eig_tangent(Algebra& g, const Call& call, const Derivatives& d) {
  const Matrix da =
      tangent_of(call, d, 0).with([](const Expr& x, auto&, auto&) { return x.cast(DType::c128); });
  const Sym n = da.rows;
  Window vectors = call.outputs[1];
  const Matrix values = Matrix::of(call.outputs[0]);
  if (!has_columns(vectors)) {
    vectors = g.new_matrix(DType::c128, {n, n});
    g.factorise({"eig", call.inputs, {g.new_matrix(DType::c128, {n}), vectors}, call.attributes});
  }
  const Matrix v = Matrix::of(vectors);
  const Matrix inner = g.solve(v, g.product(da, v));
  if (d.outputs[0])
    g.set(*d.outputs[0], {1, n, [&](auto&, const Sym& j) { return inner.at(j, j); }});
  if (!is_wanted(d, 1)) return;
  const Matrix free = g.product(v, over_gaps(inner, values));
  const Matrix growth = diagonal_of_product(g, v, free);
  const Matrix unit = free - v.with([&](const Expr& x, auto&, const Sym& j) {
    return strong_mul(x, real_part(growth.at(0, j)));
  });
  const Matrix anchors = Matrix::of(g.new_matrix(DType::i64, {n}));
  g.map("j", n, [&](const Sym& j) {
    const GraphBuilder::Array largest = g.temporary("largest", DType::f64);
    g.assign(largest(), -1);
    g.loop("i", n, [&](const Sym& i) {
      const Expr size(Prim::abs, {Expr(Prim::real, {v.at(i, j)})});
      const Expr is_real(Prim::eq, {Expr(Prim::imag, {v.at(i, j)}), nought(size)});
      g.branch(is_real & Expr(Prim::lt, {largest(), size}), [&] {
        g.assign(largest(), size);
        g.assign(anchors.at(0, j), Expr(i));
      });
    });
  });
  g.set(*d.outputs[1], anchored(g, unit, v, [&](const Sym& i, const Sym& j) {
    return Expr(Prim::eq, {anchors.at(0, j), Expr(i)});
  }));
}

// Golub and Pereyra's formula for the pseudo-inverse p, at a constant rank.
void lstsq_tangent(Algebra& g, const Call& call, const Derivatives& d) {
  const Matrix a = Matrix::of(call.inputs[0]), x = Matrix::of(call.outputs[0]);
  const Matrix da = tangent_of(call, d, 0);
  const ThinSvd svd = thin_svd(g, call.inputs[0]);
  if (d.outputs[1]) g.set(*d.outputs[1], diagonal_of_product(g, svd.u, g.product(da, svd.v)));
  if (!d.outputs[0]) return;
  const Expr rank(call.outputs[2].memlet);
  const Matrix scaled = svd.v.with([&](const Expr& v, auto&, const Sym& j) {
    return select(Expr(Prim::lt, {Expr(j), rank}), over(v, svd.values.at(0, j)), nought(v));
  });
  const Matrix p = g.product(scaled, svd.u.adjoint());
  if (!d.inputs[0]) return g.set(*d.outputs[0], g.product(p, tangent_of(call, d, 1)));
  const Matrix residual = Matrix::of(call.inputs[1]) - g.product(a, x);
  const Matrix turned = g.product(da.adjoint(), g.product(p.adjoint(), x));
  const Matrix right = tangent_of(call, d, 1) - g.product(da, x) +
                       g.product(p.adjoint(), g.product(da.adjoint(), residual)) -
                       g.product(a, turned);
  g.set(*d.outputs[0], g.product(p, right) + turned);
}

}  // namespace triode::linalg
