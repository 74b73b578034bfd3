// Matrix products. Two matrices go to the library node "matmul". A product with a vector reads
// each element once, so it gains nothing from BLAS, and is left as a reduction that can fuse.

#include "float_errors.hpp"
#include "memory_order.hpp"

namespace triode::numpy {
namespace {

/// An operand as a stack of matrices, whatever its rank.
struct Stack {
  Array array;
  Shape batch;
  Sym rows;
  Sym columns;
  /// A vector stands as a row on the left and as a column on the right.
  bool left;
  Array::IndexMap stretched{};

  Stack(const Array& operand, bool on_left) : array(operand), left(on_left) {
    const Shape& shape = array.shape();
    const bool vector = array.rank() == 1;
    batch.assign(shape.begin(), shape.end() - (vector ? 1 : 2));
    rows = vector && left ? 1 : shape[batch.size()];
    columns = vector && !left ? 1 : shape.back();
  }

  Index at(const Index& which, const Sym& i, const Sym& j) const {
    if (array.rank() == 1) return {left ? j : i};
    Index index = stretched(which);
    index.insert(index.end(), {i, j});
    return index;
  }

  Window matrix(const Index& which) const {
    return array.view({rows, columns}, [&](const Index& ij) { return at(which, ij[0], ij[1]); })
        .window();
  }
};

Array operand(Tracer& t, const Value& value) {
  Array array = to_array(t, value);
  if (array.rank() == 0)
    t.raise("ValueError", "matmul: an operand does not have enough dimensions");
  return array;
}

/// The matrices are in C's order, and lie as those of the operands do.
Order product_order(Tracer& t, const Stack& a, const Stack& b, int batch_rank, int rank) {
  Order order = row_major(rank);
  if (batch_rank < 2) return order;
  std::vector<Array> corners;
  for (const Stack* side : {&a, &b}) {
    const Order own = order_among(side->array.order(), row_major(side->batch.size()));
    // Only its shape and order matter.
    corners.emplace_back(Container::temporary("corner", DType::b8, side->batch), false, own);
  }
  std::ranges::copy(common_order(t, corners, batch_rank), order.begin());
  return order;
}

Value multiply(Tracer& t, Stack a, Stack b) {
  // NumPy has no BLAS for float16, and adds its products in order.
  const bool halves = promote(a.array.dtype(), b.array.dtype()) == DType::f16;
  const DType dtype = halves ? DType::f32 : promote(a.array.dtype(), b.array.dtype());
  t.require(equal(a.columns, b.rows), "ValueError",
            "matmul: the operands do not fit: {} columns on the left, but {} rows on the right",
            {a.columns, b.rows});
  const Shape batch = broadcast(t, {a.batch, b.batch});
  a.stretched = stretch(t, a.batch, batch);
  b.stretched = stretch(t, b.batch, batch);
  Shape shape = batch;
  if (a.array.rank() > 1) shape.push_back(a.rows);
  if (b.array.rank() > 1) shape.push_back(b.columns);
  const Order order = product_order(t, a, b, std::ssize(batch), std::ssize(shape));

  const bool boolean = dtype == DType::b8;
  if (a.rows == 1 || b.columns == 1 || a.columns == 1 || boolean || halves) {
    // An operand that is read more than once is computed first.
    if (b.columns != 1 || a.batch != batch) t.store(a.array);
    if (a.rows != 1 || b.batch != batch) t.store(b.array);
    const auto element = [&](const Index& index) {
      const Index which(index.begin(), index.begin() + batch.size());
      const Sym i = a.array.rank() > 1 ? index[batch.size()] : 0;
      const Sym j = b.array.rank() > 1 ? index.back() : 0;
      const auto term = [&](const Index& k) {
        return Expr(boolean ? Prim::bit_and : Prim::mul,
                    {a.array.at(a.at(which, i, k[0])).cast(dtype),
                     b.array.at(b.at(which, k[0], j)).cast(dtype)});
      };
      if (!halves) return sum_of_products(t, dtype, {a.columns}, term);
      return reduce(t, Prim::add, Expr::number(0, dtype), {a.columns}, {}, term).cast(DType::f16);
    };
    return shape.empty() ? Value(Number{element({})})
                         : t.compute(halves ? DType::f16 : dtype, shape, order, element);
  }

  for (Stack* side : {&a, &b})
    side->array = side->array.dtype() == dtype ? t.store(side->array)
                                               : copy(t, side->array, dtype, side->array.order());
  Stack c(t.allocate(dtype, shape, order), true);
  c.stretched = [](const Index& which) { return which; };
  t.nest(Nest::Kind::map, batch, {}, [&](const Index& which) {
    t.emit(Call{"matmul", {a.matrix(which), b.matrix(which)}, {c.matrix(which)}});
  });
  return c.array;
}

Value matmul(Tracer& t, Args given) {
  const Array a = operand(t, given[0]), b = operand(t, given[1]);
  const Value product = multiply(t, {a, true}, {b, false});
  const Faults faults = is_inexact(promote(a.dtype(), b.dtype()))
                            ? faults_by(t, "numpy._product_faults", {product, a, b})
                            : Faults();
  Value delivered = deliver(t, product, given[2]);
  raise_faults(t, faults, "matmul");
  return delivered;
}

}  // namespace

void define_products(Table& table) { table["matmul"] = Native{"x1, x2, /, out=None", matmul}; }

}  // namespace triode::numpy
