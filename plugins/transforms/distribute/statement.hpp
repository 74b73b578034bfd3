// Statements: the operations that are shared out, or repeated, as a whole. Every rank runs the
// loops and branches around them.

#pragma once

#include <triode/analysis/strictness.hpp>
#include <triode/ir/program.hpp>

namespace triode::distribute {

/// Whether ranks go through it in step, meeting at the statements inside.
bool is_control(const Op& op);

/// Rebuilds the control flow with each statement replaced. `change` has the facts before it, and
/// may use the containers that `renamed` puts in the place of locals.
using Change = std::function<Region(const Op&, const Facts&)>;
/// May give something else for a loop or a branch, from it as it was and as it has become.
using Revision = std::function<std::optional<Region>(const Op&, const Op&, const Facts&)>;
Region with_statements(const Region& region, const Facts& facts, const Change& change,
                       const std::map<Container, Container>& renamed = {},
                       const Revision& revise = {});

class Statement {
 public:
  explicit Statement(const Op& given);

  const Op& op() const { return op_; }
  /// Those whose points may go to different ranks.
  const std::vector<Dim>& dims() const { return dims_; }
  const Footprint& accesses() const { return accesses_; }
  Footprint accesses(const Container& array) const;
  FlatSet<Container> arrays() const;

  /// A matrix product counts as a sum into its result, except that it starts from zero.
  bool is_product() const {
    return op_.as<Call>() && op_.as<Call>()->kind == "matmul" && !dims_.empty();
  }

  /// Whether it is a library node that works on a stack of rows, each of which must be whole.
  bool takes_rows() const {
    return op_.as<Call>() && (op_.as<Call>()->kind == "fft" || op_.as<Call>()->kind == "sort");
  }
  /// Whether it takes several rows, which run along this axis of an operand.
  bool runs_along(const Container& array, int axis) const;

  /// Whether its sums are the library's, whose terms ranks may group as they lie.
  bool may_regroup() const {
    return is_product() || (op_.as<Nest>() && op_.as<Nest>()->order != Nest::Order::fixed &&
                            !has_rounding_products(op_));
  }

  /// With other ranges for its dimensions.
  Op over(const std::vector<Dim>& ranges) const;

 private:
  void join_dims(Call call);

  Op op_;
  std::vector<Dim> dims_;
  Footprint accesses_;
};

/// A subscript that keeps its distance from a position.
struct Offset {
  Sym distance;
  /// It does so modulo the extent of its axis.
  bool wraps = false;
};

std::optional<Offset> offset_of(const Access& access, int axis, const Sym& position,
                                const Facts& facts);

}  // namespace triode::distribute
