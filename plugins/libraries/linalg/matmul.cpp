// The library node "matmul": c = a @ b for matrices of one type, and its expansions.

#include <triode/routines.h>
#include <triode/plugin/routine.hpp>

#include "algebra.hpp"

namespace {
using namespace triode;
using linalg::Algebra, linalg::Matrix;

DType type_of(const Call& call) { return call.outputs.front().memlet.container.dtype(); }

struct Matmul final : LibraryNode {
  static constexpr auto name = "matmul";
  static constexpr auto help = "The product of two matrices";

  Verdict check(const Call& call) const override {
    if (call.inputs.size() != 2 || call.outputs.size() != 1)
      return refuse({}, "it takes two inputs and one output");
    for (const Window& operand : {call.inputs[0], call.inputs[1], call.outputs[0]}) {
      const Container& container = operand.memlet.container;
      if (operand.dims.size() != 2) return refuse({}, "'{}' is not given as a matrix", container);
      if (container.dtype() != type_of(call) || container.dtype() == DType::b8)
        return refuse({}, "'{}' does not hold numbers of the result's type", container);
    }
    return legal;
  }

  std::optional<Region> tangent(const Call& call, const Derivatives& d,
                                const Span& span) const override {
    return Algebra::for_each(call, d, span, [&](Algebra& g, auto&, auto&) {
      const auto &da = d.inputs[0], &db = d.inputs[1];
      if (!da || !db)
        return g.multiply(da.value_or(call.inputs[0]), db.value_or(call.inputs[1]), *d.outputs[0]);
      const Matrix first = g.product(Matrix::of(*da), Matrix::of(call.inputs[1]));
      g.set(*d.outputs[0], first + g.product(Matrix::of(call.inputs[0]), Matrix::of(*db)));
    });
  }

  std::optional<Region> adjoint(const Call& call, const Derivatives& d,
                                const Span& span) const override {
    return Algebra::for_each(call, d, span, [&](Algebra& g, auto&, auto&) {
      const auto adjoint_of = [&](const Window& factor) {
        return g.in_memory(Matrix::of(factor).adjoint());
      };
      if (d.inputs[0]) g.multiply(*d.outputs[0], adjoint_of(call.inputs[1]), *d.inputs[0]);
      if (d.inputs[1]) g.multiply(adjoint_of(call.inputs[0]), *d.outputs[0], *d.inputs[1]);
    });
  }
};

/// Adds rows of b into a row of c, so that the innermost loop runs along both. A long sum in
/// order is too inaccurate in single precision, so such a row is summed in a wider one.
struct Pure final : Expansion {
  static constexpr auto name = "matmul.pure";
  static constexpr auto help = "Plain loops, for any type and backend";

  std::optional<int> rank(const Call&, const Capabilities&) const override { return 0; }

  Region expand(const Call& call, const Span& span) const override {
    const Window& a = call.inputs[0];
    const Window& b = call.inputs[1];
    const Window& c = call.outputs[0];
    const Dim i{Symbol("i"), 0, c.shape()[0]};
    const Dim j{Symbol("j"), 0, c.shape()[1]};
    const Dim k{Symbol("k"), 0, a.shape()[1]};
    const auto nest = [&](Nest::Kind kind, const Dim& dim, std::vector<Op> body) {
      return Op(Nest{kind, {dim}, Region(std::move(body))}, span);
    };
    const Memlet target = c.at({i.index, j.index});
    const DType type = type_of(call);
    const DType wide = is_inexact(type) ? promote(type, DType::f64) : type;
    const Memlet sum =
        wide == type ? target : Memlet{Container::temporary("row", wide, {j.end}), {j.index}};
    const Memlet factor{Container::temporary("factor", wide)};
    const Op clear(Tasklet{sum, Expr::number(0, wide)}, span);
    const Op load(Tasklet{factor, Expr(a.at({i.index, k.index})).cast(wide)}, span);
    const Expr term = Expr(factor) * Expr(b.at({k.index, j.index})).cast(wide);
    const Op add(Tasklet{sum, Expr(sum) + term}, span);
    const Op rows(Nest{Nest::Kind::loop,
                       {k},
                       Region({load, nest(Nest::Kind::map, j, {add})}, {factor.container})},
                  span);
    const Op start = nest(Nest::Kind::map, j, {clear});
    if (wide == type) return Region({nest(Nest::Kind::map, i, {start, rows})});
    const Op round = nest(Nest::Kind::map, j, {Op(Tasklet{target, Expr(sum).cast(type)}, span)});
    return Region(
        {Op(Nest{Nest::Kind::map, {i}, Region({start, rows, round}, {sum.container})}, span)});
  }
};

#ifdef TRIODE_OPENBLAS
struct OpenBlas final : RoutineExpansion {
  static constexpr auto name = "matmul.OpenBLAS";
  static constexpr auto help = "OpenBLAS's gemm, in tiles on the runtime's threads";

  /// On a backend with a device, it would fetch the operands from there.
  std::optional<int> rank(const Call& call, const Capabilities& backend) const override {
    if (backend.reference || !backend.device.empty() || !is_inexact(type_of(call)))
      return std::nullopt;
    return RoutineExpansion::rank(call, backend);
  }

  Region expand(const Call& call, const Span& span) const override {
    return routine_call(call, "gemm", "", span);
  }
};

TRIODE_PLUGIN_ROUTINE("gemm", triode_gemm,
                      "The product of two matrices of one float or complex type")
TRIODE_PLUGIN(OpenBlas)
#endif

TRIODE_PLUGIN(Matmul)
TRIODE_PLUGIN(Pure)

}  // namespace
