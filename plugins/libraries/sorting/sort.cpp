// The library node "sort": a stable sort of real numbers along the last axis, with NaN last. The
// attribute "gives" is "values", or "positions" for the int64 indices that would sort them.

#include <triode/routines.h>
#include <triode/ir/nests.hpp>
#include <triode/plugin/routine.hpp>

namespace {
using namespace triode;

bool gives_positions(const Call& call) { return call.attributes.at("gives") == "positions"; }

struct Sort final : LibraryNode {
  static constexpr auto name = "sort";
  static constexpr auto help = "Sorts along the last axis, or finds the order that would";

  Verdict check(const Call& call) const override {
    if (call.inputs.size() != 1 || call.outputs.size() != 1 || call.inputs[0].dims.empty() ||
        call.inputs[0].dims.size() != call.outputs[0].dims.size())
      return refuse({}, "it takes one input and one output, which are arrays of one rank");
    if (!call.attributes.contains("gives") ||
        (!gives_positions(call) && call.attributes.at("gives") != "values"))
      return refuse({}, "it gives 'values' or 'positions'");
    const DType type = call.inputs[0].memlet.container.dtype();
    if (is_complex(type) ||
        call.outputs[0].memlet.container.dtype() != (gives_positions(call) ? DType::i64 : type))
      return refuse({}, "it sorts real numbers, into their own type or int64 positions");
    return legal;
  }

  /// Each tangent goes where its element goes.
  std::optional<Region> tangent(const Call& call, const Derivatives& d, const Span& span) const override {
    const Window order = whole(Container::temporary("order", DType::i64, call.inputs[0].shape()));
    Call positions{name, call.inputs, {order}, call.attributes};
    positions.attributes["gives"] = "positions";
    const Symbol source("source");
    Index from = order.memlet.index;
    from.back() = source;
    const Region move({Op(Let{source, Expr(order.memlet)}, span),
                       Op(Tasklet{d.outputs[0]->at(order.memlet.index), Expr(d.inputs[0]->at(from))}, span)});
    return Region({Op(positions, span), Op(Nest{Nest::Kind::map, order.dims, move}, span)}, {order.memlet.container});
  }
};

/// An element's place is the number of those that go before it.
struct Pure final : Expansion {
  static constexpr auto name = "sort.pure";
  static constexpr auto help = "Counting, which is wholly parallel but takes quadratic time";

  std::optional<int> rank(const Call&, const Capabilities&) const override { return 0; }

  Region expand(const Call& call, const Span& span) const override {
    std::vector<Dim> dims;
    Index here;
    for (const Sym& extent : call.inputs[0].shape())
      here.emplace_back(dims.emplace_back(Dim{Symbol("i"), 0, extent}).index);
    const auto at = [&](const Window& window, const Sym& k) {
      Index position = here;
      position.back() = k;
      return window.at(position);
    };
    const auto less = [](const Expr& x, const Expr& y) {
      return Expr(Prim::lt, {x, y}) | (Expr(Prim::eq, {x, x}) & Expr(Prim::ne, {y, y}));
    };
    const Dim other{Symbol("j"), 0, dims.back().end};
    const Expr a(at(call.inputs[0], here.back()));
    const Expr b(at(call.inputs[0], other.index));
    const Expr before = less(b, a) | (~less(a, b) & Expr::condition(other.index < here.back()));
    const Memlet count{Container::temporary("count", DType::i64)};
    const Symbol place("place");
    const Op add(Tasklet{count, before.cast(DType::i64), Prim::add}, span);
    const Region body(
        {Op(Tasklet{count, Expr(Sym(0))}, span),
         Op(Nest{Nest::Kind::reduce, {other}, Region({add})}, span),
         Op(Let{place, Expr(count)}, span),
         Op(Tasklet{at(call.outputs[0], place), gives_positions(call) ? Expr(here.back()) : a},
            span)},
        {count.container});
    return Region({Op(Nest{Nest::Kind::map, dims, body}, span)});
  }
};

struct Radix final : RoutineExpansion {
  static constexpr auto name = "sort.radix";
  static constexpr auto help = "The runtime's radix sort, on its threads";

  Region expand(const Call& call, const Span& span) const override {
    return routine_call(call, gives_positions(call) ? "argsort" : "sort", "", span);
  }
};

TRIODE_PLUGIN_ROUTINE("sort", triode_sort, "A stable sort along the last axis")
TRIODE_PLUGIN_ROUTINE("argsort", triode_argsort, "The positions of such a sort")
TRIODE_PLUGIN(Sort)
TRIODE_PLUGIN(Pure)
TRIODE_PLUGIN(Radix)

}  // namespace
