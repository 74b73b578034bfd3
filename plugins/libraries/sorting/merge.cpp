// The expansion of "sort" for a GPU: merges of runs that double in length.
//
// In each pass every element finds its own place: its position in its run, plus the number in the
// other run that go before it, which a binary search gives. Ties go to the earlier run.

#include <triode/ir/nests.hpp>
#include <triode/ir/remap.hpp>
#include <triode/plugin/library.hpp>

namespace {
using namespace triode;

class Merges {
 public:
  Merges(const Call& call, const Span& span)
      : call_(call),
        span_(span),
        all_(whole(Container::temporary("all", DType::b8, call.inputs[0].shape()))) {
    Shape shape = call.inputs[0].shape();
    shape.insert(shape.begin(), 2);
    arrays_.push_back(Container::temporary("keys", call.inputs[0].memlet.container.dtype(), shape));
    if (call.attributes.at("gives") == "positions")
      arrays_.push_back(Container::temporary("origins", DType::i64, shape));
  }

  Region region() const {
    const Index& point = all_.memlet.index;
    const Symbol last("side");
    std::vector<Op> loads{set(at(arrays_[0], 0, here()), Expr(call_.inputs[0].at(point)))};
    if (arrays_.size() > 1) loads.push_back(set(at(arrays_[1], 0, here()), Expr(here())));
    const Op passes(
        While{Region({Op(Let{width_, Expr(next_width_)}, span_), break_if(width_ >= length()),
                      Op(Let{side_, Expr(next_side_)}, span_), each(merge()),
                      set(next_width_, Expr(2 * Sym(width_))),
                      set(next_side_, Expr(1 - Sym(side_)))})},
        span_);
    std::vector<Container> locals = arrays_;
    locals.insert(locals.end(), {next_width_.container, next_side_.container});
    return Region(
        {each(Region(loads)), set(next_width_, Expr(Sym(1))), set(next_side_, Expr(Sym(0))), passes,
         Op(Let{last, Expr(next_side_)}, span_),
         each(Region({set(call_.outputs[0].at(point), Expr(at(arrays_.back(), last, here())))}))},
        locals);
  }

 private:
  Sym here() const { return all_.memlet.index.back(); }
  Sym length() const { return all_.dims.back().end; }

  Memlet at(const Container& array, const Sym& side, const Sym& k) const {
    Index index = all_.memlet.index;
    index.back() = k;
    index.insert(index.begin(), side);
    return {array, index};
  }

  Op set(const Memlet& target, const Expr& value) const { return {Tasklet{target, value}, span_}; }
  Op each(const Region& body) const {
    return Remap().refresh_definitions()(Op(Nest{Nest::Kind::map, all_.dims, body}, span_));
  }
  Op break_if(const Sym& condition) const {
    return {Branch{Expr::condition(condition), Region({Op(Exit{Exit::Kind::break_}, span_)})},
            span_};
  }

  static Expr less(const Expr& x, const Expr& y) {
    return Expr(Prim::lt, {x, y}) | (Expr(Prim::eq, {x, x}) & Expr(Prim::ne, {y, y}));
  }

  Region merge() const {
    const Symbol start("start"), other("other"), from("from"), to("to"), before("before");
    const Memlet low{Container::temporary("low", DType::i64)};
    const Memlet high{Container::temporary("high", DType::i64)};
    const Sym is_first = here() < start + Sym(width_);
    const Sym middle = from + floor_div(to - Sym(from), 2);
    const Expr own(at(arrays_[0], side_, here()));
    const Expr theirs(at(arrays_[0], side_, middle));
    const Expr precedes = select(Expr::condition(is_first), less(theirs, own), ~less(own, theirs));
    const Op halve(
        Branch{precedes, Region({set(low, Expr(middle + 1))}), Region({set(high, Expr(middle))})},
        span_);
    std::vector<Op> ops{
        Op(Let{start, Expr(here() - mod(here(), 2 * Sym(width_)))}, span_),
        Op(Let{other, Expr(select(is_first, min(start + Sym(width_), length()), start))}, span_),
        set(low, Expr(Sym(other))),
        set(high, Expr(min(other + Sym(width_), length()))),
        Op(While{Region({Op(Let{from, Expr(low)}, span_), Op(Let{to, Expr(high)}, span_),
                         break_if(from >= Sym(to)), halve})},
           span_),
        Op(Let{before, Expr(low) - Expr(Sym(other))}, span_)};
    const Sym place = here() - select(is_first, 0, width_) + before;
    for (const Container& array : arrays_)
      ops.push_back(set(at(array, 1 - Sym(side_), place), Expr(at(array, side_, here()))));
    return Region(ops, {low.container, high.container});
  }

  const Call& call_;
  Span span_;
  Window all_;
  /// Each has two sides, which the passes write by turns.
  std::vector<Container> arrays_;
  Symbol width_{"width"};
  Symbol side_{"side"};
  Memlet next_width_{Container::temporary("next_width", DType::i64)};
  Memlet next_side_{Container::temporary("next_side", DType::i64)};
};

struct Merge final : Expansion {
  static constexpr auto name = "sort.merge";
  static constexpr auto help = "Parallel merges, which suit a GPU";

  std::optional<int> rank(const Call&, const Capabilities& backend) const override {
    return backend.device.empty() ? 1 : 20;
  }

  Region expand(const Call& call, const Span& span) const override {
    return Merges(call, span).region();
  }
};

TRIODE_PLUGIN(Merge)

}  // namespace
