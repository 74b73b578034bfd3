// The library node "sort": a stable sort of real numbers along the last axis, with NaN last. The
// attribute "gives" is "values", or "positions" for the int64 indices that would sort them.
//
// Values may have a second input, an int64 place in the row. Then only the element at that place is
// sure to be in order, with none greater before it and none less after it.

#include <triode/routines.h>
#include <triode/ir/graph_builder.hpp>
#include <triode/ir/nests.hpp>
#include <triode/plugin/routine.hpp>

namespace {
using namespace triode;

bool gives_positions(const Call& call) { return call.attributes.at("gives") == "positions"; }

struct Sort final : LibraryNode {
  static constexpr auto name = "sort";
  static constexpr auto help = "Sorts along the last axis, or finds the order that would";

  Verdict check(const Call& call) const override {
    if (call.inputs.empty() || call.outputs.size() != 1 || call.inputs[0].dims.empty() ||
        call.inputs[0].dims.size() != call.outputs[0].dims.size())
      return refuse({}, "it takes one input and one output, which are arrays of one rank");
    if (!call.attributes.contains("gives") ||
        (!gives_positions(call) && call.attributes.at("gives") != "values"))
      return refuse({}, "it gives 'values' or 'positions'");
    if (call.inputs.size() > 1 &&
        (call.inputs.size() > 2 || gives_positions(call) || !call.inputs[1].dims.empty() ||
         call.inputs[1].memlet.container.dtype() != DType::i64))
      return refuse({}, "its only other input can be one int64, and only if it gives values");
    const DType type = call.inputs[0].memlet.container.dtype();
    if (is_complex(type) ||
        call.outputs[0].memlet.container.dtype() != (gives_positions(call) ? DType::i64 : type))
      return refuse({}, "it sorts real numbers, into their own type or int64 positions");
    return legal;
  }

  /// Each tangent goes where its element goes, and equal elements then share theirs evenly.
  std::optional<Region> tangent(const Call& call, const Derivatives& d,
                                const Span& span) const override {
    GraphBuilder g(span);
    const auto order_of = [&](const Window& values) {
      Window order = whole(g.temporary("order", DType::i64, values.shape()));
      Call positions{name, {values}, {order}, call.attributes};
      positions.attributes["gives"] = "positions";
      g.emit(positions);
      return order;
    };
    const Window order = order_of(call.inputs[0]);
    const auto places =
        call.inputs.size() > 1 ? std::optional(order_of(call.outputs[0])) : std::nullopt;

    GraphBuilder lane(span);
    const auto at = [&](const Window& window, const Sym& k) {
      Index position = order.memlet.index;
      position.back() = k;
      return Expr(window.at(position));
    };
    const Sym n = order.dims.back().end;
    const DType type = call.inputs[0].memlet.container.dtype();
    const auto sums = lane.temporary("sums", type, {n}), counts = lane.temporary("ties", type, {n});
    const auto sum = lane.temporary("sum", type), count = lane.temporary("count", type);
    // Where the k-th least element lies in the output.
    const auto place = [&](const Sym& k) -> Sym {
      if (!places) return k;
      const Symbol found("place");
      lane.emit(Let{found, at(*places, k)});
      return found;
    };
    const auto is_tied = [&](const Sym& k, const Sym& other) {
      const Sym here = place(k), there = place(min(max(other, 0), n - 1));
      return Expr(Prim::eq, {at(call.outputs[0], here), at(call.outputs[0], there)}) &
             Expr::condition(0 <= other && other < n);
    };
    lane.assign(sum(), 0), lane.assign(count(), 0);
    lane.loop("k", n, [&](const Sym& k) {
      const Symbol source("source");
      lane.emit(Let{source, at(order, k)});
      const Expr none = constant_like(sum(), 0);
      lane.assign(sum(), select(is_tied(k, k - 1), sum(), none) + at(*d.inputs[0], source));
      lane.assign(count(), select(is_tied(k, k - 1), count(), none) + 1);
      lane.assign(sums(k), sum()), lane.assign(counts(k), count());
    });
    lane.loop("k", n, [&](const Sym& back) {
      const Sym k = n - 1 - back;
      lane.assign(sum(), select(is_tied(k, k + 1), sum(), sums(k) / counts(k)));
      lane.assign(at(*d.outputs[0], place(k)), sum());
    });
    if (order.dims.size() == 1) return concatenate(g.region(), lane.region());
    g.emit(Nest{Nest::Kind::map, {order.dims.begin(), order.dims.end() - 1}, lane.region()});
    return g.region();
  }
};

/// An element's place is the number of those that go before it.
struct Pure final : Expansion {
  static constexpr auto name = "sort.pure";
  static constexpr auto help = "Counting, which is wholly parallel but takes quadratic time";

  std::optional<int> rank(const Call&, const Capabilities&) const override { return 0; }

  Region expand(const Call& call, const Span& span) const override {
    if (call.inputs[0].memlet.container == call.outputs[0].memlet.container) {
      const Window copy = whole(Container::temporary(
          "unsorted", call.inputs[0].memlet.container.dtype(), call.inputs[0].shape()));
      const Op save =
          over(copy.dims, {copy.memlet, Expr(call.inputs[0].at(copy.memlet.index))}, span);
      return concatenate(Region({save}, {copy.memlet.container}),
                         expand({call.kind, {copy}, call.outputs, call.attributes}, span));
    }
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

struct Vectorised : RoutineExpansion {
  static constexpr auto name = "sort.vectors";
  static constexpr auto help = "Highway's vectorised quicksort, on the runtime's threads";

  Region expand(const Call& call, const Span& span) const override {
    return routine_call(call, gives_positions(call) ? "argsort" : "sort", "", span);
  }
};

TRIODE_PLUGIN_ROUTINE("sort", triode_sort, "A stable sort along the last axis")
TRIODE_PLUGIN_ROUTINE("argsort", triode_argsort, "The positions of such a sort")
TRIODE_PLUGIN(Sort)
TRIODE_PLUGIN(Pure)
TRIODE_PLUGIN(Vectorised)
TRIODE_STORED_NAME("sort.radix", Vectorised)

}  // namespace
