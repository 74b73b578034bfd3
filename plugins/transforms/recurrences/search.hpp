// Loops that search for the first greatest or least element.
//
//   loop (k) { if beats(x[k], best) { best = x[k]; at = k } }
//
// `beats` may be spelled in any way, so it is judged by its answers: being made of comparisons of
// the two values, it can tell only which is the greater and which are NaN.

#pragma once

#include <limits>

#include <triode/ir/nests.hpp>
#include <triode/plugin.hpp>

#include "parts.hpp"

namespace triode::recurrences {

struct Search {
  Expr element;
  Memlet best;
  Memlet position;
  /// What the position becomes, and when, in terms of the loop's index.
  Sym found;
  Expr beats;

  Expr beats_with(const Expr& candidate, const Expr& champion) const {
    return beats.transform([&](const Expr& part) {
      return part == element ? candidate : part == Expr(best) ? champion : part;
    });
  }

  /// Puts the first element of a range that equals `top` and its position in their places.
  Region keep_first(const Dim& range, const Expr& top, const Span& span) const {
    const Memlet first{Container::temporary("first", DType::i64)};
    Expr is_top(Prim::eq, {element, top});
    if (is_float(top.dtype()) && reduction() <= Prim::max)
      is_top = is_top | Expr(Prim::ne, {element, element});
    const Expr place = select(is_top, Expr(Sym(range.index)), Expr(range.end));
    return Remap().refresh_definitions()(Region(
        {Op(Tasklet{first, Expr(range.end)}, span), reduced(range, {first, place, Prim::min}, span),
         Op(Let{range.index, Expr(first)}, span), Op(Tasklet{best, element}, span),
         Op(Tasklet{position, Expr(found)}, span)},
        {first.container}));
  }

  bool only_compares(const Expr& part) const {
    if (part.is(Prim::bit_and) || part.is(Prim::bit_or) || part.is(Prim::invert))
      return std::ranges::all_of(part.operands(), [&](const Expr& x) { return only_compares(x); });
    const auto is_value = [&](const Expr& x) { return x == element || x == Expr(best); };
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

/// A base for the transformations of such a loop.
struct SearchLoop {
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
        if (best && position && !best->reduction && !position->reduction &&
            position->value.symbolic() && position->value.dtype() == DType::i64)
          return Search{best->value, best->target, position->target, *position->value.symbolic(),
                        branch.condition};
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
    const Op candidate(Tasklet{search->best, search->element}, where);
    const FlatSet<Container>& read = candidate.effects().reads;
    if (std::ranges::any_of(kept, [&](const Container& c) { return candidate.loads(c); }) ||
        std::ranges::none_of(read, [](const Container& c) { return c.rank() > 0; }))
      return refuse(where, "it does not search an array");
    return search->reduction()
               ? legal
               : refuse(where, "its condition is not that of the first greatest or least");
  }
};

}  // namespace triode::recurrences
