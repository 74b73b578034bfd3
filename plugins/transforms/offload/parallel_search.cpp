// A search for the first greatest or least element, as two reductions.
//
//   loop (k) { if beats(x[k], best) { best = x[k]; at = k } }
//   =>   m = the best x[k]; first = the least k at which x[k] is m
//        if beats(m, best) { best = x[first]; at = first }
//
// `beats` may be spelled in any way, so it is judged by its answers: being made of comparisons of
// the two values, it can tell only which is the greater and which are NaN.

#include <limits>

#include <triode/ir/nests.hpp>
#include <triode/plugin.hpp>

#include "kernels.hpp"

namespace triode::offload {
namespace {

struct Search {
  Memlet element;
  Memlet best;
  Memlet position;
  /// What the position becomes, and when, in terms of the loop's index.
  Sym found;
  Expr beats;

  Expr beats_with(const Expr& candidate, const Expr& champion) const {
    return beats.transform([&](const Expr& part) {
      return part == Expr(element) ? candidate : part == Expr(best) ? champion : part;
    });
  }

  bool only_compares(const Expr& part) const {
    if (part.is(Prim::bit_and) || part.is(Prim::bit_or) || part.is(Prim::invert))
      return std::ranges::all_of(part.operands(), [&](const Expr& x) { return only_compares(x); });
    const auto is_value = [&](const Expr& x) { return x == Expr(element) || x == Expr(best); };
    return (part.is(Prim::lt) || part.is(Prim::le) || part.is(Prim::eq) || part.is(Prim::ne)) &&
           std::ranges::all_of(part.operands(), is_value);
  }

  /// The reduction that finds the winner: with min and max NaN wins, and with fmin and fmax it
  /// loses.
  std::optional<Prim> reduction() const {
    const DType dtype = best.container.dtype();
    if (!only_compares(beats) || !accepts(Prim::max, dtype)) return std::nullopt;
    std::vector<double> values{1, 2};
    if (is_float(dtype)) values.push_back(std::numeric_limits<double>::quiet_NaN());
    for (const Prim prim : {Prim::max, Prim::min, Prim::fmax, Prim::fmin}) {
      bool agrees = accepts(prim, dtype);
      for (const double x : values) {
        for (const double y : values) {
          const bool better = prim == Prim::max || prim == Prim::fmax ? x > y : x < y;
          const bool wins = better || (prim <= Prim::max && x != x && y == y);
          agrees = agrees && beats_with(Expr::number(x, dtype), Expr::number(y, dtype)) ==
                                 Expr::condition(Sym::truth(wins));
        }
      }
      if (agrees) return prim;
    }
    return std::nullopt;
  }
};

struct ParallelSearch {
  static constexpr auto name = "ParallelSearch";
  static constexpr auto help = "Finds the position of a greatest or least element by reductions";
  static constexpr Phase phase = Phase::offload;

  struct Match {
    Cursor loop, test;

    std::optional<Search> search() const {
      const Region& body = loop.body();
      Remap inlined;
      for (const Op& op : std::span(body.ops()).first(body.ops().size() - 1)) {
        const auto* named = op.as<Tasklet>();
        if (!named || named->reduction || !named->target.container.is_scalar() ||
            !body.owns(named->target.container))
          return std::nullopt;
        inlined.set_loads(named->target.container,
                          [value = inlined(named->value)](const Index&) { return value; });
      }
      const Branch branch = *inlined(*test).as<Branch>();
      if (branch.then.ops().size() != 2) return std::nullopt;
      for (const int side : {0, 1}) {
        const auto* best = branch.then.ops()[side].as<Tasklet>();
        const auto* position = branch.then.ops()[1 - side].as<Tasklet>();
        if (best && position && !best->reduction && !position->reduction && best->value.load() &&
            position->value.symbolic() && position->value.dtype() == DType::i64)
          return Search{*best->value.load(), best->target, position->target,
                        *position->value.symbolic(), branch.condition};
      }
      return std::nullopt;
    }
  };
  static auto pattern() {
    return match::loop(&Match::loop).ending_with(match::op<Branch>(&Match::test).that(has_one_arm));
  }

  static Verdict check(const Match& m) {
    const Span& where = m.loop->span();
    const std::optional<Search> search = m.search();
    if (!search) return refuse(where, "it does not just keep an element and its position");
    const FlatSet<Container> kept({search->best.container, search->position.container});
    for (const Container& scalar : kept)
      if (kept.size() != 2 || !m.loop->effects().writes.contains(scalar) || !scalar.is_scalar() ||
          !is_private(scalar, m.loop))
        return refuse(where, "'{}' is not a scalar of its own, defined outside the loop", scalar);
    if (search->element.container.rank() == 0 ||
        !m.loop->effects().reads.contains(search->element.container))
      return refuse(where, "it does not search an array");
    return search->reduction()
               ? legal
               : refuse(where, "its condition is not that of the first greatest or least");
  }

  /// Within a map, the other points keep the device busy.
  static bool advise(const Match& m) {
    return m.loop.dims()[0].extent().constant().value_or(64) >= 64 && !is_shared_out(m.loop) &&
           m.search() && !is_placed(m.loop.program());
  }

  static void apply(const Match& m, Rewriter& rw) {
    const Search search = *m.search();
    const Span& span = m.loop->span();
    const Dim& dim = m.loop.dims().front();
    const Prim prim = *search.reduction();
    const Memlet top{Container::temporary("extreme", search.best.container.dtype())};
    const Memlet first{Container::temporary("first", DType::i64)};
    const auto reduce = [&](const Memlet& total, const Expr& value, Prim how) {
      const Region body({Op(Tasklet{total, value, how}, span)});
      return Remap().refresh_definitions()(m.loop->with(Nest{Nest::Kind::reduce, {dim}, body}));
    };
    const Expr x(search.element);
    Expr is_top(Prim::eq, {x, Expr(top)});
    if (is_float(x.dtype()) && prim <= Prim::max) is_top = is_top | Expr(Prim::ne, {x, x});
    const Region keep({Op(Let{dim.index, Expr(first)}, span), Op(Tasklet{search.best, x}, span),
                       Op(Tasklet{search.position, Expr(search.found)}, span)});
    rw.replace(m.loop,
               {Op(Tasklet{top, Expr(search.best)}, span), Op(Tasklet{first, Expr(dim.end)}, span),
                reduce(top, x, prim),
                reduce(first, select(is_top, Expr(Sym(dim.index)), Expr(dim.end)), Prim::min),
                Op(Branch{search.beats_with(Expr(top), Expr(search.best)), keep}, span)},
               {top.container, first.container});
  }
};

TRIODE_PLUGIN(ParallelSearch)

}  // namespace
}  // namespace triode::offload
