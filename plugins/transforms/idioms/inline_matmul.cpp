// Spells a matrix product out as a map of sums, which can fuse with what is around it.

#include <triode/plugin.hpp>

#include "products.hpp"

namespace {
using namespace triode;

struct InlineMatmul {
  static constexpr auto name = "InlineMatmul";
  static constexpr auto help = "Replaces a matrix product by a map of sums";
  static constexpr Phase phase = Phase::inline_;

  struct Match {
    Cursor call;

    const Window& a() const { return call.get<Call>().inputs[0]; }
    const Window& b() const { return call.get<Call>().inputs[1]; }
    const Window& c() const { return call.get<Call>().outputs[0]; }
  };
  static auto pattern() {
    return match::call(&Match::call, "matmul").where([](const Op& op) {
      const Call& call = *op.as<Call>();
      const auto is_matrix = [](const Window& operand) { return operand.dims.size() == 2; };
      return call.inputs.size() == 2 && call.outputs.size() == 1 &&
             std::ranges::all_of(call.inputs, is_matrix) && is_matrix(call.outputs[0]);
    });
  }

  static Verdict check(const Match& m) {
    return is_inexact(m.c().memlet.container.dtype()) ? regroups_terms(m.call, Nest::Order::open)
                                                      : legal;
  }

  static bool advise(const Match& m) {
    return m.call.get<Call>().attributes.empty() &&
           transforms::is_small_product(m.c().shape()[0], m.c().shape()[1], m.a().shape()[1]);
  }

  static void apply(const Match& m, Rewriter& rw) {
    const Span& span = m.call->span();
    const Dim i{Symbol("i"), 0, m.c().shape()[0]};
    const Dim j{Symbol("j"), 0, m.c().shape()[1]};
    const Dim k{Symbol("k"), 0, m.a().shape()[1]};
    const Expr term = Expr(m.a().at({i.index, k.index})) * Expr(m.b().at({k.index, j.index}));
    // BLAS keeps many partial sums. Twice the precision is as accurate, even with a single one.
    constexpr int few = 64;
    const bool widens = m.call.program().strict && is_inexact(term.dtype()) &&
                        k.end.constant().value_or(few + 1) > few;
    const DType wide = widens ? promote(term.dtype(), DType::f64) : term.dtype();
    const Memlet sum{Container::temporary("sum", wide)};
    const Region add({Op(Tasklet{sum, term.cast(wide), Prim::add}, span)});
    const Region body(
        {Op(Tasklet{sum, Expr::number(0, wide)}, span),
         Op(Nest{Nest::Kind::reduce, {k}, add, "", Nest::Order::open}, span),
         Op(Tasklet{m.c().at({i.index, j.index}), Expr(sum).cast(term.dtype())}, span)},
        {sum.container});
    rw.replace(m.call, Nest{Nest::Kind::map, {i, j}, body});
  }
};

TRIODE_PLUGIN(InlineMatmul)

}  // namespace
