#include "kernels.hpp"

#include <utility>

#include <triode/analysis/box.hpp>
#include <triode/analysis/cost.hpp>
#include <triode/analysis/machine.hpp>
#include <triode/analysis/strictness.hpp>
#include <triode/ir/nests.hpp>

namespace triode::offload {
namespace {

std::int64_t warp() { return machine().warp; }

bool calls_host_function(const Op& op) {
  const auto is_hosts = [](const Expr& part) {
    return part.function() && part.function()->spelling("CUDA C++").empty();
  };
  return std::ranges::any_of(op.expressions(), [&](const Expr& e) { return e.holds(is_hosts); });
}

/// The host allocates a kernel's temporaries, so it must be able to bound their sizes.
Verdict sizes_are_known(const Op& op, const FlatSet<Symbol>& known, std::vector<Dim> scope) {
  if (const auto* nest = op.as<Nest>())
    scope.insert(scope.end(), nest->dims.begin(), nest->dims.end());
  for (const Region& region : op.regions()) {
    for (const Container& local : region.locals()) {
      for (const Sym& extent : local.base() ? Shape() : local.shape()) {
        const std::optional<Sym> most = largest(extent, scope);
        if (!most || !known.includes(most->symbols()))
          return refuse(op.span(), "the size of '{}' is not known before it starts", local);
      }
    }
    for (const Op& inner : region.ops())
      if (Verdict verdict = sizes_are_known(inner, known, scope); verdict.refused()) return verdict;
  }
  return legal;
}

/// Up to a warp.
std::int64_t most_trips(const Dim& dim, const std::vector<Dim>& scope) {
  const std::optional<Sym> most = largest(dim.extent(), scope);
  return std::clamp<std::int64_t>(most ? most->constant().value_or(warp()) : warp(), 0, warp());
}

int depth_within(const Op& op, std::vector<Dim> scope) {
  int own = op.as<While>() ? 1 : 0;
  for (const Dim& dim : op.as<Nest>() ? op.as<Nest>()->dims : std::vector<Dim>()) {
    own += most_trips(dim, scope) < warp() ? 0 : 1;
    scope.push_back(dim);
  }
  int deepest = 0;
  for (const Region& region : op.regions())
    for (const Op& inner : region.ops()) deepest = std::max(deepest, depth_within(inner, scope));
  return own + deepest;
}

bool is_worth_sharing(const Op& op) {
  return is_shared_by_team(op) || (is_open(op) && !is_tiny(*op.as<Nest>()));
}

/// The outermost nests within a region that a team could share out.
void each_shareable(const Region& region, const std::function<void(const Op&)>& visit) {
  for (const Op& op : region.ops()) {
    if (is_worth_sharing(op)) {
      visit(op);
      continue;
    }
    for (const Region& inner : op.regions()) each_shareable(inner, visit);
  }
}

Region with_shared_nests(const Region& region) {
  return region.with_each_op([](const Op& op) {
    if (!is_worth_sharing(op)) return op.with_each_region(with_shared_nests);
    return is_open(op) ? scheduled(collapsed(op), "gpu_threads") : op;
  });
}

/// The accesses in `where` that would not coalesce if neighbouring threads differed in `index`.
/// With `outside`, those to containers that it does not touch are left out: each thread has its
/// own.
int scattered(const Region& where, const Symbol& index, const Effects* outside = nullptr) {
  int count = 0;
  each_element(where, [&](const Memlet& element) {
    if (outside == nullptr || outside->touches(element.container))
      count += stride_along(element, index) == Stride::scattered ? 1 : 0;
  });
  return count;
}

/// The position of the dimension along which a nest's accesses coalesce best.
std::size_t best_dim(const Op& op) {
  const Nest& nest = *op.as<Nest>();
  const auto cost = [&](const Dim& dim) {
    const auto depends = [&](const Dim& other) { return other.range_uses(dim.index); };
    const bool fixed = std::ranges::any_of(nest.dims, depends) ||
                       (&dim != &nest.dims.back() && dim.has_fewer_than(warp()));
    return fixed ? INT32_MAX : scattered(nest.body, dim.index, &op.effects());
  };
  return nest.dims.rend() - 1 -
         std::ranges::min_element(nest.dims.rbegin(), nest.dims.rend(), {}, cost);
}

/// The deepest that a team's threads would all run in step, with nothing to share out.
int depth_in_step(const Region& region) {
  int deepest = 0;
  for (const Op& op : region.ops()) {
    if (!holds(op, is_worth_sharing)) deepest = std::max(deepest, depth_of(op));
    if (op.as<Branch>())
      for (const Region& arm : op.regions()) deepest = std::max(deepest, depth_in_step(arm));
  }
  return deepest;
}

/// Whether it only names scalars, from data that the last nest of `body` leaves alone, so that
/// each point of that could do it again.
bool can_sink(const Op& op, const Region& body, const Op& outer) {
  const auto* tasklet = op.as<Tasklet>();
  const Effects& inner = body.ops().back().effects();
  if (const auto* let = op.as<Let>()) {
    const auto uses = [&](const Dim& dim) { return dim.range_uses(let->symbol); };
    if (std::ranges::any_of(body.ops().back().as<Nest>()->dims, uses)) return false;
  } else if (!tasklet || !body.owns(tasklet->target.container) ||
             inner.writes.contains(tasklet->target.container)) {
    return false;
  }
  // Views and carried arrays could be other names for what is written.
  const auto is_plain = [](const Container& c) { return c.role() <= Container::Role::temporary; };
  const auto is_stable = [&](const Container& c) {
    return body.owns(c) || (!outer.effects().writes.contains(c) && is_plain(c));
  };
  return std::ranges::all_of(op.effects().reads, is_stable);
}

}  // namespace

Verdict fits_kernel(const Op& op) {
  const Effects& effects = op.effects();
  if (effects.carries) return refuse(op.span(), "it hands on an array");
  if (effects.exits > 0) return refuse(op.span(), "control leaves it early");
  if (holds(op, is_a<Call>)) return refuse(op.span(), "it holds a library node");
  if (holds(op, is_a<Invoke>)) return refuse(op.span(), "it calls a function");
  if (holds(op, calls_host_function))
    return refuse(op.span(), "it calls a scalar function that only the host has");
  if (holds(op, [&](const Op& part) { return is_kernel(part) && !part.is(op); }))
    return refuse(op.span(), "it holds a kernel");
  if (holds(op,
            [](const Op& part) { return part.as<Nest>() && part.as<Nest>()->schedule == "host"; }))
    return refuse(op.span(), "it holds a nest that is scheduled for the host");
  return sizes_are_known(op, effects.symbols, {});
}

bool is_tiny(const Nest& nest) {
  Sym points = 1;
  for (const Dim& dim : nest.dims) points = points * dim.extent();
  return points.constant().value_or(warp()) < warp();
}

bool is_parallel(const Op& op) { return is_worth_sharing(op) || runs_on_device(op); }

int depth_of(const Op& op) { return depth_within(op, {}); }

Region with_tiny_nests_marked(const Region& region, const std::vector<Dim>& scope) {
  std::vector<Op> ops;
  for (const Op& op : region.ops()) {
    std::vector<Dim> inner = scope;
    std::int64_t points = 1;
    for (const Dim& dim : op.as<Nest>() ? op.as<Nest>()->dims : std::vector<Dim>()) {
      points = std::min(points * most_trips(dim, inner), warp());
      inner.push_back(dim);
    }
    ops.push_back(op.with_each_region(
        [&](const Region& body) { return with_tiny_nests_marked(body, inner); }));
    if (is_open(op) && points < warp() && !is_tiny(*op.as<Nest>()) &&
        !holds(ops.back().regions()[0], is_parallel))
      ops.back() = scheduled(ops.back(), "sequential");
  }
  return region.with_ops(std::move(ops));
}

Op collapsed(const Op& op) {
  const Nest& outer = *op.as<Nest>();
  const Region& body = outer.body;
  if (body.empty() || !is_open(body.ops().back()) ||
      !std::ranges::all_of(body.locals(), &Container::is_scalar))
    return op;
  const Op& last = body.ops().back();
  const Nest& inner = *last.as<Nest>();
  // A reduction within a map is cheaper where it is, and a few points are no use to a grid.
  if ((outer.kind == Nest::Kind::map && inner.kind == Nest::Kind::reduce) ||
      (is_tiny(inner) && !is_tiny(outer) && body.ops().size() > 1))
    return op;
  const bool holds_tree =
      has_tree(last) || (inner.order == Nest::Order::pairwise && has_rounding_sums(last));
  if (holds_tree && outer.order != Nest::Order::open) return op;
  std::vector<Op> ops(body.ops().begin(), body.ops().end() - 1);
  const auto is_own = [&](const Container& container) { return body.owns(container); };
  if (!std::ranges::all_of(ops, [&](const Op& first) { return can_sink(first, body, op); }) ||
      std::ranges::any_of(last.effects().writes, is_own))
    return op;
  Nest joined{outer.kind, outer.dims, concatenate(Region(ops, body.locals()), inner.body),
              outer.schedule, outer.order};
  if (has_rounding_sums(last) && !has_tree(last)) joined.order = std::min(outer.order, inner.order);
  if (joined.order == Nest::Order::pairwise) joined.order = Nest::Order::open;
  joined.dims.insert(joined.dims.end(), inner.dims.begin(), inner.dims.end());
  return collapsed(op.with(std::move(joined)));
}

bool suits_threads(const Op& op) {
  const Nest& nest = *op.as<Nest>();
  const Symbol& index = nest.dims[best_dim(op)].index;
  int alone = 0;
  int together = 0;
  int shared_depth = 0;
  bool all_marked = true;
  each_shareable(nest.body, [&](const Op& inner) {
    all_marked = all_marked && is_shared_by_team(inner);
    const Op joined = is_open(inner) ? collapsed(inner) : inner;
    const Nest& part = *joined.as<Nest>();
    alone += scattered(part.body, index, &op.effects());
    together += scattered(part.body, part.dims.back().index);
    shared_depth = std::max({shared_depth, depth_of(joined), 1});
  });
  if (depth_in_step(nest.body) >= shared_depth) return true;
  if (all_marked) return false;
  // With nothing to choose, one dimension alone may have too few points to fill the device.
  const auto is_long = [](const Dim& dim) { return !dim.has_fewer_than(warp()); };
  return alone < together || (alone == together && std::ranges::count_if(nest.dims, is_long) > 1);
}

Op as_threads(const Op& op) {
  Nest nest = *op.as<Nest>();
  nest.schedule = "gpu";
  if (nest.kind == Nest::Kind::map) {
    const auto best = nest.dims.begin() + best_dim(op);
    std::rotate(best, best + 1, nest.dims.end());
  }
  return op.with(std::move(nest));
}

Op as_teams(const Op& op, const std::string& schedule) {
  return scheduled(op.with_regions({with_shared_nests(op.as<Nest>()->body)}), schedule);
}

Op as_kernel(const Op& nest) {
  return has_tree(nest) || suits_threads(nest) ? as_threads(nest) : as_teams(nest);
}

Op as_lone_kernel(std::vector<Op> ops, const std::string& schedule) {
  const Op first = ops.front();
  const Op map =
      first.with(Nest{Nest::Kind::map, {{Symbol("once"), 0, 1}}, Region(std::move(ops))});
  return schedule == "gpu" ? scheduled(map, schedule) : as_teams(map, schedule);
}

Verdict can_have_teams(const Cursor& nest, std::int64_t size) {
  if (size < warp() || size > 1024 || (size & (size - 1)) != 0)
    return refuse(nest->span(), "a team has a power of two from 32 to 1024 threads, not {}", size);
  return fits_kernel(*nest);
}

std::string teams_of(std::int64_t size) { return format("gpu_teams_{}", size); }

std::pair<std::vector<Dim>, Op> tiled(const Op& op, const std::vector<int>& sizes) {
  Nest points = *op.as<Nest>();
  std::vector<Dim> tiles = std::exchange(points.dims, {});
  auto dim = tiles.end() - std::ssize(sizes);
  for (const int size : sizes) {
    const auto [tile, within] = strip_mine(*dim, size);
    *dim++ = tile;
    points.dims.push_back(within);
  }
  points.schedule = "gpu_threads";
  return {tiles, op.with(std::move(points))};
}

Op as_loops(const Op& op) {
  const Nest& nest = *op.as<Nest>();
  Region body = nest.body;
  for (auto dim = nest.dims.rbegin(); dim != nest.dims.rend(); ++dim)
    body = Region({op.with(Nest{Nest::Kind::loop, {*dim}, body})});
  return body.ops().front();
}

}  // namespace triode::offload
