// Finds the matrix products in a sum and the nests around it.
//
// In `s += x * y`, the dimensions that x alone uses are the rows, those that y alone uses are the
// columns, and those of the reduction are the depth. Rows and columns may come from nests of any
// kind, outside the reduction or inside it, for as far out as the operands stay unchanged.

#pragma once

#include <triode/plugin.hpp>

namespace triode::transforms {

struct Product {
  Expr left, right;
  /// Rectangular hulls of the ranges, under the same indices.
  std::vector<Dim> rows{}, columns{};
};

class Contraction {
 public:
  explicit Contraction(const Cursor& reduce);

  /// The rest is meaningful only if this is legal.
  Verdict verdict;
  std::vector<Dim> depth;
  /// The maps inside the reduction, outermost first, and the update inside them.
  std::vector<Op> maps;
  std::optional<Op> update;
  std::vector<Product> products;
  /// The products can be computed just inside this many dimensions of this nest.
  Cursor outermost;
  std::size_t outside = 0;
  /// No range is a band, whose hull would be far larger than it is.
  bool dense = true;

  /// What the update adds over the whole depth, given that of each product.
  Expr total(const std::vector<Expr>& sums) const;

 private:
  Verdict descend(const Cursor& reduce);
  void widen(const Cursor& reduce);
  Verdict divide(const Cursor& reduce);
  bool can_pass(const Cursor& nest, const Dim& dim) const;
  /// Replaces each product in a linear combination of them, or gives nothing.
  std::optional<Expr> each_product(const Expr& value,
                                   const std::function<Expr(const Expr&)>& change) const;

  /// Those of the maps and of the nests that the products move out of, outermost first.
  std::vector<Dim> free_;
};

}  // namespace triode::transforms
