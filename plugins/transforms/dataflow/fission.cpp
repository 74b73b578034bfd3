// Gives each part of a body a nest of its own. What passed between the parts in a local passes in
// an array with an element for each point.
//
//   map (i in I) { t = A[i]; B[i] = t }
//   =>   map (i in I) { t[i] = A[i] }; map (i in I) { B[i] = t[i] }
//
// Each point still does the same things in the same order. In a map no point depends on another. In
// a loop, a part must not need what a later part did in an earlier iteration.

#include <triode/analysis/isolation.hpp>
#include <triode/analysis/order.hpp>
#include <triode/plugin.hpp>

namespace {
using namespace triode;

Verdict flows_forward(const Cursor& loop, int position) {
  const Nest& nest = loop.get<Nest>();
  const auto cut = nest.body.ops().begin() + position;
  const auto accesses = [&](std::vector<Op> part) {
    return footprint(loop->with_regions({nest.body.with_ops(std::move(part))}));
  };
  const Symbol& index = nest.dims.front().index;
  return independent(accesses({cut, nest.body.ops().end()}),
                     accesses({nest.body.ops().begin(), cut}), loop, Sym(index) < index.twin());
}

/// Where the parts begin, and where the last ends. `why` is given the first reason for no cut.
std::vector<int> boundaries(const Cursor& map, Verdict& why) {
  const Nest& nest = map.get<Nest>();
  const std::vector<Op>& ops = nest.body.ops();
  const int size = static_cast<int>(ops.size());
  std::vector<int> reach(size);
  const auto tie = [&](int first, int last, const Verdict& reason) {
    if (first == last || !reason.refused()) return;
    reach[first] = std::max(reach[first], last);
    if (!why.refused()) why = reason;
  };

  std::map<Symbol, int> lets;
  for (int k = 0; k < size; ++k) {
    for (const Symbol& symbol : ops[k].effects().symbols)
      if (const auto let = lets.find(symbol); let != lets.end())
        tie(let->second, k, refuse(ops[k].span(), "this needs '{}'", symbol));
    if (const auto* let = ops[k].as<Let>()) lets.emplace(let->symbol, k);
    if (!ops[k].as<Nest>() && holds_check(ops[k]))
      tie(k, size - 1, refuse(ops[k].span(), "what follows may rely on this check"));
  }
  for (const Container& local : nest.body.locals()) {
    const auto users = nest.body.users(local);
    if (local.is_scalar())
      for (const int user : users)
        tie(users.front(), users.back(), moves_total(map.first_child()->sibling(user), local));
    const bool widens = local.role() == Container::Role::temporary && !nest.body.exposes(local) &&
                        map->effects().symbols.includes(local.symbols());
    tie(users.front(), users.back(),
        widens ? is_rectangular(nest.dims, map->span())
               : refuse(ops[users.back()].span(), "'{}' cannot be kept for every point", local));
  }
  for (int k = 1; k < size && nest.kind == Nest::Kind::loop; ++k)
    tie(k - 1, k, flows_forward(map, k));

  std::vector<int> found{0};
  for (int k = 0, furthest = 0; k < size; ++k) {
    furthest = std::max(furthest, reach[k]);
    if (furthest <= k) found.push_back(k + 1);
  }
  return found;
}

/// Whether two statements of the body add to one container, so that their terms alternate.
bool shares_a_total(const Op& nest) {
  return std::ranges::any_of(footprint(nest), [&](const Access& access) {
    return access.reduction && nest.as<Nest>()->body.users(access.container()).size() > 1;
  });
}

struct MapFission {
  static constexpr auto name = "MapFission";
  static constexpr auto help = "Gives each part of the body of a map or reduction its own nest";

  struct Match {
    Cursor map;
  };
  static bool has_parts(const Op& op) { return op.as<Nest>()->body.ops().size() > 1; }
  static auto pattern() { return match::unordered(&Match::map).where(has_parts); }

  static Verdict check(const Match& m) {
    if (Verdict exact = shares_a_total(*m.map) ? regroups(m.map) : legal; exact.refused())
      return exact;
    Verdict why;
    return boundaries(m.map, why).size() > 2 ? legal : why;
  }

  static void apply(const Match& m, Rewriter& rw) {
    const Nest& nest = m.map.get<Nest>();
    Verdict unused;
    const std::vector<int> at = boundaries(m.map, unused);
    Shape extents;
    Index point;
    for (const Dim& dim : nest.dims) {
      extents.push_back(m.map.facts().simplify(max(dim.extent(), 0)));
      point.push_back(dim.index - dim.begin);
    }
    const auto joined = [](std::vector<Sym> first, const std::vector<Sym>& second) {
      first.insert(first.end(), second.begin(), second.end());
      return first;
    };
    Remap widen;
    std::vector<Container> arrays;
    std::vector<Container> locals;
    for (const Container& local : nest.body.locals()) {
      const auto users = nest.body.users(local);
      if (*std::ranges::upper_bound(at, users.front()) > users.back()) {
        locals.push_back(local);
        continue;
      }
      arrays.push_back(
          Container::temporary(local.name(), local.dtype(), joined(extents, local.shape())));
      widen.set(local, arrays.back(), [&](const Index& index) { return joined(point, index); });
    }

    std::vector<Op> parts;
    for (std::size_t k = 1; k < at.size(); ++k) {
      std::vector<Op> ops;
      for (int j = at[k - 1]; j < at[k]; ++j) ops.push_back(widen(nest.body.ops()[j]));
      Nest part{nest.kind, nest.dims, Region(std::move(ops), locals), nest.schedule, nest.order};
      const auto reduces = [&](const Access& a) {
        return a.reduction && m.map->effects().writes.contains(a.container());
      };
      if (nest.kind == Nest::Kind::reduce &&
          std::ranges::none_of(footprint(m.map->with(part)), reduces))
        part.kind = Nest::Kind::map;
      parts.push_back(Remap().refresh_definitions()(Op(part, m.map->span())));
    }
    rw.replace(m.map, parts, arrays);
  }
};

struct LoopFission : MapFission {
  static constexpr auto name = "LoopFission";
  static constexpr auto help = "Gives each part of a loop's body that can have one its own loop";

  static auto pattern() { return match::loop(&Match::map).where(has_parts); }

  static Verdict check(const Match& m) {
    return can_reorder_iterations(*m.map).and_then([&] { return MapFission::check(m); });
  }
};

TRIODE_PLUGIN(MapFission)
TRIODE_PLUGIN(LoopFission)

}  // namespace
