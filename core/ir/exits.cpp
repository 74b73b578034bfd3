#include <triode/ir/exits.hpp>

namespace triode {
namespace {

Region change_exits(const Region& region, const std::function<Exit(Exit, int)>& change, int level) {
  if (region.effects().exits < level) return region;
  std::vector<Op> ops;
  for (const Op& op : region.ops()) {
    std::vector<Region> regions = op.regions();
    for (Region& inner : regions)
      inner = change_exits(inner, change, level + (op.as<Branch>() ? 0 : 1));
    const auto* exit = op.as<Exit>();
    ops.push_back(exit && exit->depth >= level ? op.with(change(*exit, level))
                                               : op.with_regions(regions));
  }
  return Region(std::move(ops), region.locals());
}

}  // namespace

Region with_exits(const Region& body, const std::function<Exit(Exit, int)>& change) {
  return change_exits(body, change, 1);
}

bool exits_own_loop(const Region& body) {
  bool found = false;
  with_exits(body, [&](Exit exit, int level) {
    found = found || exit.depth == level;
    return exit;
  });
  return found;
}

Region without_loop(const Region& body) {
  return with_exits(body, [](Exit exit, int) { return Exit{exit.kind, exit.depth - 1}; });
}

}  // namespace triode
