// Gives each part of a body a nest of its own. What passed between the parts in a local passes in
// an array with an element for each point.
//
//   map (i in I) { t = A[i]; B[i] = t }
//   =>   map (i in I) { t[i] = A[i] }; map (i in I) { B[i] = t[i] }
//
// Each point still does the same things in the same order, and no point depends on another, so
// there is no dependence to test.

#include <triode/analysis/isolation.hpp>
#include <triode/plugin.hpp>

namespace {
using namespace triode;

/// Legal if the body can be cut just before this position.
Verdict can_cut(const Cursor& map, int position) {
  const Region& body = map.get<Nest>().body;
  for (int k = 0; k < position; ++k) {
    const Op& op = body.ops()[k];
    if (!op.as<Nest>() && holds_check(op))
      return refuse(op.span(), "what follows may rely on this check");
    for (int use = position; op.as<Let>() && use < std::ssize(body.ops()); ++use)
      if (body.ops()[use].effects().symbols.contains(op.as<Let>()->symbol))
        return refuse(body.ops()[use].span(), "this needs '{}'", op.as<Let>()->symbol);
  }
  for (const Container& local : body.locals()) {
    const auto users = body.users(local);
    if (users.front() >= position || users.back() < position) continue;
    if (local.role() != Container::Role::temporary || body.exposes(local) ||
        !map->effects().symbols.includes(local.symbols()))
      return refuse(body.ops()[users.back()].span(), "'{}' cannot be kept for every point", local);
    if (Verdict box = is_rectangular(map.get<Nest>().dims, map->span()); box.refused()) return box;
  }
  return legal;
}

/// Where the parts begin, and where the last ends.
std::vector<int> cuts(const Cursor& map) {
  const int size = static_cast<int>(map.get<Nest>().body.ops().size());
  std::vector<int> found{0};
  for (int position = 1; position <= size; ++position)
    if (position == size || !can_cut(map, position).refused()) found.push_back(position);
  return found;
}

struct MapFission {
  static constexpr auto name = "MapFission";
  static constexpr auto help = "Gives each part of the body of a map or reduction its own nest";

  struct Match {
    Cursor map;
  };
  static auto pattern() {
    return match::unordered(&Match::map).where([](const Op& op) {
      return op.as<Nest>()->body.ops().size() > 1;
    });
  }

  static Verdict check(const Match& m) {
    if (m.map->as(Nest::Kind::reduce) && m.map.program().strict)
      return refuse(m.map->span(), "strict arithmetic keeps a reduction in order");
    return cuts(m.map).size() > 2 ? legal : can_cut(m.map, 1);
  }

  static void apply(const Match& m, Rewriter& rw) {
    const Nest& nest = m.map.get<Nest>();
    const std::vector<int> at = cuts(m.map);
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
      Nest part{nest.kind, nest.dims, Region(std::move(ops), locals), nest.schedule};
      const auto reduces = [&](const Access& a) {
        return a.reduction && m.map->effects().writes.contains(a.container());
      };
      if (std::ranges::none_of(footprint(m.map->with(part)), reduces)) part.kind = Nest::Kind::map;
      parts.push_back(Remap().refresh_definitions()(Op(part, m.map->span())));
    }
    rw.replace(m.map, parts, arrays);
  }
};

TRIODE_PLUGIN(MapFission)

}  // namespace
