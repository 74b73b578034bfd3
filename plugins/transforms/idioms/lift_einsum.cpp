// Computes a sum of products ahead of its nests, as a matrix product.
//
//   map (i in I, j in 0:i) { reduce (k in K) { s += A[i, k] * B[j, k] } ... }
//   =>   call matmul(A, B transposed) -> (t); map (i in I, j in 0:i) { s += t[i, j] ... }
//
// A triangle costs its whole rectangle, which a tuned kernel repays many times. An operand that is
// an expression, or has more than two dimensions, is packed into a matrix first; for a convolution
// that is im2col.

#include <triode/ir/nests.hpp>

#include "contraction.hpp"
#include "products.hpp"

namespace {
using namespace triode;
using namespace triode::transforms;

Sym count(const std::vector<Dim>& dims) {
  Sym points = 1;
  for (const Dim& dim : dims) points = points * dim.extent();
  return points;
}

/// Builds what goes ahead of the nests.
class Lifted {
 public:
  Lifted(Facts facts, Span span) : facts_(std::move(facts)), span_(std::move(span)) {}

  std::vector<Op> ops;
  std::vector<Container> locals;

  /// The element of the product at the current row and column.
  Expr multiply(const Product& p, const std::vector<Dim>& depth) {
    const Window a = operand(p.left, p.rows, depth);
    const Window b = operand(p.right, depth, p.columns);
    const Memlet c = matrix("product", p.left.dtype(), p.rows, p.columns);
    const Op call(Call{"matmul", {a, b}, {whole(c.container)}}, span_);
    ops.push_back(Remap().refresh_definitions()(call));
    return Expr(c);
  }

 private:
  /// A new matrix, at the element that the indices of the two groups stand for.
  Memlet matrix(const char* name, DType dtype, const std::vector<Dim>& rows,
                const std::vector<Dim>& columns) {
    Shape shape{1, 1};
    Index index{0, 0};
    for (const int axis : {0, 1}) {
      for (const Dim& dim : axis == 0 ? rows : columns) {
        const Sym extent = facts_.simplify(max(dim.extent(), 0));
        shape[axis] = shape[axis] * extent;
        index[axis] = index[axis] * extent + dim.index - dim.begin;
      }
    }
    return {locals.emplace_back(Container::temporary(name, dtype, shape)), index};
  }

  Window operand(const Expr& value, const std::vector<Dim>& rows, const std::vector<Dim>& columns) {
    std::vector<Dim> dims = rows;
    dims.insert(dims.end(), columns.begin(), columns.end());
    if (value.load() && dims.size() == 2 && facts_.proves(count(rows) >= 0 && count(columns) >= 0))
      if (Window window{dims, *value.load()}; window.strides()) return window;
    const Memlet packed = matrix("packed", value.dtype(), rows, columns);
    ops.push_back(over(dims, Tasklet{packed, value}, span_));
    return whole(packed.container);
  }

  Facts facts_;
  Span span_;
};

struct LiftEinsum {
  static constexpr auto name = "LiftEinsum";
  static constexpr auto help = "Replaces a sum of products, across its nests, by a matrix product";
  static constexpr Phase phase = Phase::recognise;

  struct Match {
    Cursor reduce;
  };
  static auto pattern() { return match::reduce(&Match::reduce); }

  static Verdict check(const Match& m) {
    return Contraction(m.reduce).verdict.and_then([&] { return regroups(m.reduce); });
  }

  static bool advise(const Match& m) {
    if (m.reduce->effects().reads.size() < 2) return false;
    const Contraction found(m.reduce);
    return !found.verdict.refused() && found.dense &&
           std::ranges::none_of(found.products, [&](const Product& p) {
             return is_small_product(count(p.rows), count(p.columns), count(found.depth));
           });
  }

  static void apply(const Match& m, Rewriter& rw) {
    const Contraction found(m.reduce);
    const Span& span = m.reduce->span();
    Nest around = found.outermost.get<Nest>();
    around.dims.erase(around.dims.begin() + found.outside, around.dims.end());
    Lifted lifted(found.outermost.facts().with(around.dims), span);
    std::vector<Expr> sums;
    for (const Product& product : found.products)
      sums.push_back(lifted.multiply(product, found.depth));

    const Op update = found.update->with(
        Tasklet{found.update->as<Tasklet>()->target, found.total(sums), Prim::add});
    Region rest({update});
    for (auto map = found.maps.rbegin(); map != found.maps.rend(); ++map)
      rest = Region({map->with_regions({rest})});
    // Over no depth nothing is added, even if a scale is infinite.
    Sym deep = 1;
    for (const Dim& dim : found.depth) deep = deep && dim.extent() > 0;
    const Expr total = found.total(sums);
    if (total != sums.front().cast(total.dtype()))
      rest = guarded(deep, rest, m.reduce.facts(), span);

    for (Cursor at = m.reduce; !at->is(*found.outermost); at = *at.parent())
      rest = Region({parent_with(at, rest)});
    if (found.outside > 0) rest = inside(rest.ops().front(), found.outside);
    lifted.ops.insert(lifted.ops.end(), rest.ops().begin(), rest.ops().end());
    lifted.locals.insert(lifted.locals.end(), rest.locals().begin(), rest.locals().end());
    around.body = Region(lifted.ops, lifted.locals);
    found.outside > 0 ? rw.replace(found.outermost, around)
                      : rw.replace(found.outermost, around.body);
  }
};

TRIODE_PLUGIN(LiftEinsum)

}  // namespace
