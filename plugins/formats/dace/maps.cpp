#include "maps.hpp"

#include <triode/analysis/aliases.hpp>
#include <triode/analysis/dependence.hpp>
#include <triode/support/log.hpp>

namespace triode::dace {
namespace {

/// A map promises that such writes do not meet, which no analysis can show. The promise is taken
/// only for an array that the map does not read, since DaCe also lets `a[k] += x` meet.
bool is_scattered(const Container& array, const Footprint& accesses, const Symbol& index,
                  const Aliases& aliases) {
  return std::ranges::all_of(accesses, [&](const Access& access) {
    if (access.container() != array) return !aliases.may_share(access.container(), array);
    FlatSet<Symbol> moving = access.inner;
    for (const Dim& dim : access.dims)
      if (dim.index != index) moving.erase(dim.index);
    const auto moves = [&](const Sym& subscript) { return subscript.symbols().intersects(moving); };
    return access.mode == Access::Mode::write && !access.anywhere &&
           std::ranges::any_of(access.element.index, moves);
  });
}

Nest::Kind kind_for(const Op& loop, const Cursor& at) {
  const Nest& nest = *loop.as<Nest>();
  const Effects& effects = nest.body.effects();
  if (effects.exits > 0 || effects.ordered) return Nest::Kind::loop;
  if (!iterations_independent(loop, at).refused()) return Nest::Kind::map;
  Verdict verdict = iterations_independent(loop, at, Reductions::commute);
  if (!verdict.refused()) return Nest::Kind::reduce;
  const Symbol& index = nest.dims.front().index;
  const Footprint all = footprint(loop);
  Footprint rest = all;
  std::erase_if(rest, [&](const Access& access) {
    return is_scattered(access.container(), all, index, at.aliases());
  });
  for (const Reductions reductions : {Reductions::conflict, Reductions::commute}) {
    if (effects.carries || rest.size() == all.size()) break;
    verdict = independent(rest, rest, at, !equal(index, index.twin()), reductions);
    if (!verdict.refused())
      return reductions == Reductions::conflict ? Nest::Kind::map : Nest::Kind::reduce;
  }
  log::at(log::Level::info, "{}: this map is read as a loop: {}", to_string(loop.span()),
          verdict.reason().message);
  return Nest::Kind::loop;
}

bool is_marked(const Op& op, const char* mark) {
  return op.as(Nest::Kind::loop) && op.as<Nest>()->schedule == mark;
}

bool is_marked(const Op& op) {
  return is_marked(op, first_index) || is_marked(op, first_sequential_index) ||
         is_marked(op, further_index);
}

Region settled(const Region& region, const std::optional<Cursor>& first);

Op settled(const Cursor& at) {
  std::vector<Region> regions = at->regions();
  if (regions.empty()) return *at;
  const bool continues =
      regions[0].ops().size() == 1 && is_marked(regions[0].ops()[0], further_index);
  for (int arm = 0; arm < std::ssize(regions); ++arm)
    regions[arm] = settled(regions[arm], at.first_child(arm));
  Op op = at->with_regions(regions);
  if (!is_marked(op)) return op;

  Nest nest{Nest::Kind::loop, op.as<Nest>()->dims, regions[0]};
  nest.kind = kind_for(op.with(nest), at);
  if (nest.kind == Nest::Kind::reduce) nest.order = Nest::Order::open;
  const Nest* inner =
      continues && nest.body.locals().empty() ? regions[0].ops()[0].as<Nest>() : nullptr;
  if (inner && nest.kind != Nest::Kind::loop &&
      (inner->kind == nest.kind || inner->kind == Nest::Kind::map)) {
    nest.dims.insert(nest.dims.end(), inner->dims.begin(), inner->dims.end());
    nest.body = inner->body;
  }
  // DaCe needs this of many a reduction that threads can share here.
  if (nest.kind == Nest::Kind::map && is_marked(op, first_sequential_index))
    nest.schedule = "sequential";
  return op.with(std::move(nest));
}

Region settled(const Region& region, const std::optional<Cursor>& first) {
  std::vector<Op> ops;
  for (int k = 0; k < std::ssize(region.ops()); ++k) ops.push_back(settled(first->sibling(k)));
  return Region(std::move(ops), region.locals());
}

}  // namespace

Program with_maps(Program program) {
  bool marked = false;
  walk(program.body, [&](const Op& op) { marked |= is_marked(op); });
  if (!marked) return program;
  // The author has said that a map's points have no order, so neither have their raises.
  Program before = program;
  before.strict = false;
  program.body = settled(before.body, Cursor::first(before));
  verify(program);
  return program;
}

}  // namespace triode::dace
