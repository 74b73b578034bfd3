// Moves a map's last dimension inside the loops of its body, a block at a time. A column sum then
// runs along rows, and a recurrence advances many columns in one vector.
//
//   map (j in J) { t = 0.0; reduce (i in I) { t += A[i, j] }; B[j] = t }
//   =>
//   map (block) { map (j) { t[j] = 0.0 }
//                 reduce (i in I) { map (j) { t[j] += A[i, j] } }
//                 map (j) { B[j] = t[j] } }
//
// Each j still does the same things in the same order, and no j of a map depends on another, so
// only a reduction has a dependence to test. Locals that last across a loop get an element for each
// j of a block.

#include <triode/analysis/cost.hpp>
#include <triode/analysis/machine.hpp>
#include <triode/ir/nests.hpp>
#include <triode/ir/pairwise.hpp>

#include "jamming.hpp"
#include "updates.hpp"

namespace {
using namespace triode;
using namespace triode::transforms;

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

/// `outside` are the symbols that are defined outside the map.
Verdict can_distribute(const Region& region, const Symbol& moved, const FlatSet<Symbol>& outside) {
  for (const Container& local : region.locals())
    if (local.role() != Container::Role::temporary || region.exposes(local) ||
        !outside.includes(local.symbols()))
      return refuse(region.ops()[region.users(local).front()].span(),
                    "'{}' cannot be kept for every point of a block", local);
  for (int k = 0; k < std::ssize(region.ops()); ++k) {
    const Op& op = region.ops()[k];
    for (int use = k; op.as<Let>() && use < std::ssize(region.ops()); ++use)
      if (region.ops()[use].effects().symbols.contains(op.as<Let>()->symbol) &&
          !within_one_run(region, k, use, moved))
        return refuse(op.span(), "'{}' is needed across a loop", op.as<Let>()->symbol);
    if (!is_entered(op, moved)) continue;
    if (Verdict inner = can_distribute(op.as<Nest>()->body, moved, outside); inner.refused())
      return inner;
  }
  return legal;
}

/// A run that adds to what the whole nest is reducing is a reduction too.
Nest around(const Region& run, const Dim& block, const FlatSet<Container>& totals) {
  const bool reduces = run.effects().writes.intersects(totals);
  if (reduces) return {Nest::Kind::reduce, {block}, run, "", Nest::Order::open};
  return {Nest::Kind::map, {block}, run};
}

Region distribute(const Region& original, const Dim& block, const Sym& width,
                  const FlatSet<Container>& totals) {
  Remap widen;
  std::vector<Container> narrow;
  std::vector<Container> wide;
  for (const Container& local : original.locals()) {
    const std::span<const int> users = original.users(local);
    if (within_one_run(original, users.front(), users.back(), block.index)) {
      narrow.push_back(local);
      continue;
    }
    Shape shape = local.shape();
    shape.push_back(width);
    wide.push_back(Container::temporary(local.name(), local.dtype(), shape));
    widen.set(local, wide.back(), [&](Index index) {
      index.push_back(block.index - block.begin);
      return index;
    });
  }
  const Region region = widen(original);

  std::vector<Op> ops;
  for (auto next = region.ops().begin(); next != region.ops().end();) {
    const auto end = std::find_if(next, region.ops().end(),
                                  [&](const Op& op) { return is_entered(op, block.index); });
    if (end == next) {
      ops.push_back(next->with_regions({distribute(next->as<Nest>()->body, block, width, totals)}));
      ++next;
    } else {
      ops.emplace_back(around(Region({next, end}, narrow), block, totals), next->span());
      next = end;
    }
  }
  return Region(std::move(ops), std::move(wide));
}

/// Blocks are wide, so there may be few. An even number of equal ones shares out best.
Sym balanced(const Sym& extent, int width) {
  const Sym count = 2 * max(ceil_div(extent, 2 * Sym(width)), 1);
  return min(max(16 * ceil_div(extent, 16 * count), machine().vector_points), width);
}

struct Move {
  Cursor map;

  const Dim& moved() const { return map.dims().back(); }
  const Region& body() const { return map.body(); }

  Verdict check() const {
    if (std::ranges::none_of(body().ops(), [&](auto& op) { return is_entered(op, moved().index); }))
      return refuse(map->span(), "its body has no loop whose range is the same for every '{}'",
                    moved().index);
    if (Verdict exact = regroups(map).and_then([&] { return keeps_trees(); }); exact.refused())
      return exact;
    return can_distribute(body(), moved().index, map->effects().symbols).and_then([&] {
      return map->as(Nest::Kind::reduce) ? inner_maps_stay_apart() : legal;
    });
  }

  /// A total that has an element for each point of a block no longer follows a tree.
  Verdict keeps_trees() const {
    const bool trees = holds(body(), [](const Op& op) {
      return op.as<Nest>() && !pairwise_sums(*op.as<Nest>()).empty();
    });
    return trees ? regroups_terms(map, Nest::Order::pairwise) : legal;
  }

  /// Points of a map that are apart for one step of the reduction may still meet in two.
  Verdict inner_maps_stay_apart() const {
    Verdict verdict;
    walk(body(), [&](const Op& op) {
      const Nest* inner = op.as(Nest::Kind::map);
      if (!inner || verdict.refused() || !is_entered(op, moved().index)) return;
      verdict = stays_a_map(*inner, map);
    });
    return verdict;
  }

  Region distributed(const Dim& block, const Sym& width) const {
    FlatSet<Container> totals;
    for (const Access& access : footprint(*map))
      if (access.reduction && map->as(Nest::Kind::reduce)) totals.insert(access.container());
    return distribute(body(), block, width, totals);
  }
};

bool is_short(const Op& nest) {
  const auto few = [](const Dim& dim) { return dim.extent().constant().value_or(13) <= 12; };
  return std::ranges::all_of(nest.as<Nest>()->dims, few) && is_straight(nest.as<Nest>()->body) &&
         !nest.as(Nest::Kind::map) && work(nest).constant().value_or(Scalar::of(1e9)).real <= 200;
}

/// How the innermost accesses to what is outside the map would fare.
struct Prospects {
  int jumps_before = 0;
  int jumps_after = 0;
  /// One of those jumps is to another element in each step, so that no copy can stand in for it.
  bool keeps_jumping = false;
  /// Never so along an index of blocks, which keeps a move from being advised for its own result.
  bool contiguous = false;
  /// One of its loops is innermost and runs in order, so that as it stands it fills no vector.
  bool recurrent = false;
  /// Its loops are so short that they are better written out, which leaves the map innermost.
  bool unrollable = true;
  /// All its nests have just a few points, like the components of a vector.
  bool tiny = true;

  explicit Prospects(const Move& m) {
    for (const Op& op : m.body().ops())
      recurrent |= runs_in_order(op, m.map.program()) && is_straight(op.as<Nest>()->body) &&
                   is_entered(op, m.moved().index);
    walk(m.body(), [&](const Op& op) {
      const auto* inner = op.as<Nest>();
      if (inner) unrollable = unrollable && is_short(op);
      if (inner) tiny = tiny && inner->dims.back().has_fewer_than(5);
      if (!inner || std::ranges::any_of(inner->body.ops(), is_a<Nest>)) return;
      each_element(inner->body, [&](const Memlet& element) {
        jumps_before +=
            stride_along(element, inner->dims.back().index) == Stride::scattered ? 1 : 0;
        const Stride stride = stride_along(element, m.moved().index);
        jumps_after += stride == Stride::scattered ? 1 : 0;
        keeps_jumping |= stride == Stride::scattered && element.uses(inner->dims.back().index);
        contiguous = contiguous || stride == Stride::unit;
      });
    });
  }

  bool straightens() const { return contiguous && jumps_after < jumps_before; }
};

struct MoveMapIntoLoop {
  static constexpr auto name = "MoveMapIntoLoop";
  static constexpr auto help = "Moves a map's last dimension inside the loops of its body";
  static constexpr Phase phase = Phase::schedule;

  using Match = Move;
  static auto pattern() { return match::unordered(&Match::map); }

  struct Params {
    int width = 1024;
  };
  static constexpr auto params =
      std::tuple{param("width", &Params::width, "most points in a block").at_least(1)};

  static Verdict check(const Match& m, const Params&) { return m.check(); }

  /// Contiguous accesses want wide blocks, unless each point brings arrays of its own. Recurrences
  /// along rows want just enough of them to hide each other's latency.
  static std::optional<Params> advise(const Match& m) {
    if (m.moved().has_fewer_than(4)) return std::nullopt;
    const Prospects p(m);
    if (!p.straightens() && !p.recurrent) return std::nullopt;
    if (!m.moved().extent().constant() && is_shorter(m.map, m.moved(), 5)) return std::nullopt;
    if (p.unrollable && p.jumps_after == 0) return std::nullopt;
    if (!p.straightens() && p.jumps_after > 0) {
      if (p.tiny) return std::nullopt;
      // Gathering the terms of a cheap sum takes longer than adding several rows side by side.
      const auto is_cheap = [&](const Op& op) { return is_cheap_sum(op, m.map.program()); };
      return std::ranges::any_of(m.body().ops(), is_cheap)
                 ? std::nullopt
                 : std::optional(Params{p.keeps_jumping ? 8 : 32});
    }
    const bool light = std::ranges::all_of(m.body().locals(), &Container::is_scalar);
    return Params{!light ? 32 : p.straightens() ? 1024 : machine().vector_points};
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    Nest map = m.map.get<Nest>();
    std::vector<Op> ops;
    Sym size = p.width;
    const Sym extent = m.moved().extent();
    if (p.width > machine().vector_points && m.map->effects().symbols.includes(extent.symbols())) {
      const Symbol named(m.moved().index.name() + "_width");
      ops.emplace_back(Let{named, Expr(balanced(extent, p.width))}, m.map->span());
      size = named;
    }
    const auto [blocks, block] = strip_mine(m.moved(), size);
    const bool single = extent.constant().value_or(machine().vector_points + 1) <=
                        std::min(p.width, machine().vector_points);
    map.body = single ? m.distributed(m.moved(), max(extent, 0)) : m.distributed(block, p.width);
    map.dims.back() = blocks;
    if (!single) {
      // Proofs by bounds need an index to be newer than the symbols of its range.
      ops.push_back(Remap().refresh_definitions()(m.map->with(map)));
      return rw.replace(m.map, ops);
    }
    map.dims.pop_back();
    map.dims.empty() ? rw.replace(m.map, map.body) : rw.replace(m.map, map);
  }
};

// With one block for all, the inner loop becomes the outer one. A column sum can then share its
// pass over the rows with its neighbours.
struct MapLoopInterchange {
  static constexpr auto name = "MapLoopInterchange";
  static constexpr auto help = "Moves a whole map of one dimension inside the loops of its body";
  static constexpr Phase phase = Phase::recognise;
  /// On a GPU the rows would then meet in atomics.
  static constexpr bool portable = false;

  using Match = Move;
  static auto pattern() {
    return match::map(&Match::map).where([](const Op& op) {
      return op.as<Nest>()->dims.size() == 1;
    });
  }

  static Verdict check(const Match& m) { return m.check(); }

  /// It pays for sums down the columns of a matrix that is narrow, or that a neighbour also sweeps.
  static bool advise(const Match& m) {
    const auto is_sum = [](const Op& op) { return op.as(Nest::Kind::reduce) != nullptr; };
    const auto fits = [&](const Op& op) { return op.as<Tasklet>() || is_sum(op); };
    if (std::ranges::count_if(m.body().ops(), is_sum) != 1 || is_shared_out(m.map) ||
        !std::ranges::all_of(m.body().ops(), fits) || !Prospects(m).straightens())
      return false;
    if (m.moved().extent().constant().value_or(machine().vector_points) < machine().vector_points)
      return true;
    const Op& sum = *std::ranges::find_if(m.body().ops(), is_sum);
    if (runs_in_order(sum, m.map.program())) return false;
    const auto sweeps_rows = [&](const Container& matrix, int position) {
      const Nest* other = m.map.sibling(position)->as(Nest::Kind::map);
      return matrix.rank() > 1 && other && std::abs(position - m.map.position()) <= 2 &&
             position != m.map.position() &&
             other->dims.front().extent() == sum.as<Nest>()->dims.front().extent() &&
             std::ranges::all_of(footprint(*m.map.sibling(position), matrix), [&](const Access& a) {
               return stride_along(a.element, other->dims.front().index) == Stride::scattered;
             });
    };
    for (const Container& matrix : sum.effects().reads)
      for (const int position : m.map.region().users(matrix))
        if (sweeps_rows(matrix, position)) return true;
    return false;
  }

  static void apply(const Match& m, Rewriter& rw) {
    const Sym width = m.map.facts().simplify(max(m.moved().extent(), 0));
    rw.replace(m.map, m.distributed(m.moved(), width));
  }
};

TRIODE_PLUGIN(MoveMapIntoLoop)
TRIODE_PLUGIN(MapLoopInterchange)

}  // namespace
