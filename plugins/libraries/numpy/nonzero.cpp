// The library node "nonzero": for each axis of a mask, the subscripts of the elements that are set,
// in row-major order. The lists must be exactly as long as there are such elements.

#include <triode/ir/nests.hpp>
#include <triode/plugin/library.hpp>

namespace {
using namespace triode;

struct Nonzero final : LibraryNode {
  static constexpr auto name = "nonzero";
  static constexpr auto help = "The positions at which a mask is set";

  Verdict check(const Call& call) const override {
    if (call.inputs.size() != 1 || call.inputs[0].memlet.container.dtype() != DType::b8)
      return refuse({}, "it takes one input, of bools");
    if (call.outputs.empty() || call.outputs.size() != call.inputs[0].dims.size())
      return refuse({}, "it has one output for each axis of its input");
    for (const Window& list : call.outputs)
      if (list.dims.size() != 1 || list.memlet.container.dtype() != DType::i64)
        return refuse({}, "'{}' is not given as a list of i64", list.memlet.container);
    return legal;
  }
};

/// Writes every position and keeps those that are set, so that no branch depends on the mask.
struct PureNonzero final : Expansion {
  static constexpr auto name = "nonzero.pure";
  static constexpr auto help = "One pass in order, for any backend";

  std::optional<int> rank(const Call&, const Capabilities&) const override { return 0; }

  Region expand(const Call& call, const Span& span) const override {
    const Window& mask = call.inputs[0];
    const Window all = whole(Container::temporary("mask", DType::b8, mask.shape()));
    const std::vector<Dim>& dims = all.dims;
    const Index& point = all.memlet.index;
    const Memlet next{Container::temporary("next", DType::i64)};
    const Symbol k("k");
    const Region leave({Op(Exit{Exit::Kind::break_, static_cast<int>(dims.size())}, span)});
    std::vector<Op> ops{Op(Let{k, Expr(next)}, span),
                        Op(Branch{Expr::condition(k >= call.outputs[0].shape()[0]), leave}, span)};
    for (std::size_t axis = 0; axis < dims.size(); ++axis)
      ops.emplace_back(Tasklet{call.outputs[axis].at({k}), Expr(point[axis])}, span);
    ops.emplace_back(Tasklet{next, Expr(Sym(k)) + Expr(mask.at(point)).cast(DType::i64)}, span);
    for (auto dim = dims.rbegin(); dim != dims.rend(); ++dim)
      ops = {Op(Nest{Nest::Kind::loop, {*dim}, Region(ops)}, span)};
    return Region({Op(Tasklet{next, Expr(Sym(0))}, span), ops.front()}, {next.container});
  }
};

TRIODE_PLUGIN(Nonzero)
TRIODE_PLUGIN(PureNonzero)

}  // namespace
