// Moves a map's last dimension inside the loops of its body, a block at a time. A column sum then
// runs along rows, and a recurrence advances many columns in one vector.
//
//   map (j in J) { t = 0.0; reduce (i in I) { t += A[i, j] }; B[j] = t }
//   =>
//   map (block) { map (j) { t[j] = 0.0 }
//                 reduce (i in I) { map (j) { t[j] += A[i, j] } }
//                 map (j) { B[j] = t[j] } }
//
// Each j still does the same things in the same order, and no j depends on another, so there is
// no dependence to test. Scalars that last across a loop get an element for each j of a block.

#include <triode/analysis/cost.hpp>
#include <triode/plugin.hpp>

namespace {
using namespace triode;

/// Whether every point of `moved` runs the same loop.
bool is_entered(const Op& op, const Symbol& moved) {
  const auto* nest = op.as<Nest>();
  return nest && nest->body.effects().exits == 0 &&
         std::ranges::none_of(nest->dims, [&](const Dim& d) { return d.range_uses(moved); });
}

/// Whether nothing that is entered lies between the first and the last of these positions.
bool within_one_run(const Region& region, int first, int last, const Symbol& moved) {
  const auto ops = region.ops().begin();
  return std::none_of(ops + first, ops + last + 1,
                      [&](const Op& op) { return is_entered(op, moved); });
}

Verdict can_distribute(const Region& region, const Symbol& moved) {
  for (const Container& local : region.locals())
    if (!local.is_scalar() || region.exposes(local))
      return refuse(region.ops()[region.users(local).front()].span(),
                    "each iteration has its own array '{}'", local);
  for (int k = 0; k < std::ssize(region.ops()); ++k) {
    const Op& op = region.ops()[k];
    for (int use = k; op.as<Let>() && use < std::ssize(region.ops()); ++use)
      if (region.ops()[use].effects().symbols.contains(op.as<Let>()->symbol) &&
          !within_one_run(region, k, use, moved))
        return refuse(op.span(), "'{}' is needed across a loop", op.as<Let>()->symbol);
    if (!is_entered(op, moved)) continue;
    if (Verdict inner = can_distribute(op.as<Nest>()->body, moved); inner.refused()) return inner;
  }
  return legal;
}

/// A run that adds to what the whole nest is reducing is a reduction too.
Nest around(const Region& run, const Dim& block, const FlatSet<Container>& totals) {
  const bool reduces = run.effects().writes.intersects(totals);
  return {reduces ? Nest::Kind::reduce : Nest::Kind::map, {block}, run};
}

Region distribute(const Region& original, const Dim& block, int width,
                  const FlatSet<Container>& totals) {
  Remap widen;
  for (const Container& local : original.locals())
    if (!within_one_run(original, original.users(local).front(), original.users(local).back(),
                        block.index))
      widen.set(local, Container::temporary(local.name(), local.dtype(), {width}),
                [&](const Index&) { return Index{block.index - block.begin}; });
  const Region region = widen(original);
  std::vector<Container> scalars;
  std::vector<Container> arrays;
  for (const Container& local : region.locals())
    (local.is_scalar() ? scalars : arrays).push_back(local);

  std::vector<Op> ops;
  for (auto next = region.ops().begin(); next != region.ops().end();) {
    const auto end = std::find_if(next, region.ops().end(),
                                  [&](const Op& op) { return is_entered(op, block.index); });
    if (end == next) {
      ops.push_back(next->with_regions({distribute(next->as<Nest>()->body, block, width, totals)}));
      ++next;
    } else {
      ops.emplace_back(around(Region({next, end}, scalars), block, totals), next->span());
      next = end;
    }
  }
  return Region(std::move(ops), std::move(arrays));
}

constexpr int narrowest = 64;

/// Blocks are wide, so there may be few. An even number of equal ones shares out best.
Sym balanced(const Sym& extent, int width) {
  const Sym count = 2 * max(ceil_div(extent, 2 * Sym(width)), 1);
  return min(max(16 * ceil_div(extent, 16 * count), narrowest), width);
}

struct MoveMapIntoLoop {
  static constexpr auto name = "MoveMapIntoLoop";
  static constexpr auto help = "Moves a map's last dimension inside the loops of its body";
  static constexpr Phase phase = Phase::schedule;

  struct Match {
    Cursor map;

    const Dim& moved() const { return map.get<Nest>().dims.back(); }
  };
  static auto pattern() { return match::unordered(&Match::map); }

  struct Params {
    int width = 1024;
  };
  static constexpr auto params =
      std::tuple{param("width", &Params::width, "most points in a block").at_least(1)};

  static Verdict check(const Match& m, const Params&) {
    const Region& body = m.map.get<Nest>().body;
    if (std::ranges::none_of(body.ops(),
                             [&](const Op& op) { return is_entered(op, m.moved().index); }))
      return refuse(m.map->span(), "its body has no loop whose range is the same for every '{}'",
                    m.moved().index);
    if (m.map->as(Nest::Kind::reduce) && m.map.program().strict)
      return refuse(m.map->span(), "strict arithmetic keeps a reduction in order");
    return can_distribute(body, m.moved().index);
  }

  /// It pays if more of the innermost accesses become contiguous than cease to be. Nothing is
  /// contiguous along an index of blocks, so it is not advised for its own result.
  static bool advise(const Match& m) {
    if (m.moved().extent().constant().value_or(4) < 4) return false;
    int gain = 0;
    bool contiguous = false;
    walk(m.map.get<Nest>().body, [&](const Op& op) {
      const auto* inner = op.as<Nest>();
      if (!inner ||
          std::ranges::any_of(inner->body.ops(), [](const Op& o) { return o.as<Nest>(); }))
        return;
      each_element(inner->body, [&](const Memlet& element) {
        gain += stride_along(element, inner->dims.back().index) == Stride::scattered ? 1 : 0;
        const Stride stride = stride_along(element, m.moved().index);
        gain -= stride == Stride::scattered ? 1 : 0;
        contiguous = contiguous || stride == Stride::unit;
      });
    });
    return contiguous && gain > 0;
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    Nest map = m.map.get<Nest>();
    std::vector<Op> ops;
    Sym size = p.width;
    const Sym extent = m.moved().extent();
    if (p.width > narrowest && m.map->effects().symbols.includes(extent.symbols())) {
      const Symbol named(m.moved().index.name() + "_width");
      ops.emplace_back(Let{named, Expr(balanced(extent, p.width))}, m.map->span());
      size = named;
    }
    const auto [blocks, block] = strip_mine(m.moved(), size);
    map.dims.back() = blocks;
    FlatSet<Container> totals;
    for (const Access& access : footprint(*m.map))
      if (access.reduction && map.kind == Nest::Kind::reduce) totals.insert(access.container());
    map.body = distribute(map.body, block, p.width, totals);
    ops.push_back(m.map->with(map));
    rw.replace(m.map, ops);
  }
};

TRIODE_PLUGIN(MoveMapIntoLoop)

}  // namespace
